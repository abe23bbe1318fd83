import msgspec
from fake_model import FakeModel

from wellworn.models.asking import model_for


class Colour(msgspec.Struct):
    name: str


def test_a_structured_reply(home):
    with FakeModel({"name": "teal"}) as fake:
        fake.choose(home)
        assert model_for(home, "timeline").ask("Name the colour.", "A teal door.", Colour) == Colour("teal")
    assert "Name the colour." in fake.sent[0] and "A teal door." in fake.sent[0]
