import pytest
from driving import TOKEN
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wellworn import Memory
from wellworn.base.private import without_private
from wellworn.base.text import clip, size


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a<private>x</private>b<PRIVATE >\ny\n</Private>c", "abc"),
        ("a<private>x<private>y</private>z</private>b", "ab"),
        ('a<private reason="pay">x</private>b', "ab"),
        ("a<private>never closed", "a"),
        ("a`<private>`x`</private>`b", "a``b"),
        ("`<private>` hides text", "`<private>` hides text"),
        ("ssh -i <private key> host</private>", "ssh -i <private key> host</private>"),
    ],
)
def test_private_text_is_taken_out(text, kept):
    assert without_private(text) == kept


@given(st.text(), st.integers(3, 40))
def test_clipping_keeps_a_start_within_the_limit(text, limit):
    clipped = clip(text, limit)
    assert size(clipped) <= limit and text.startswith(clipped.removesuffix("…"))


@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(), st.sampled_from(" \n\"'=:(/"), st.text())
def test_no_surrounding_text_hides_a_token_or_reveals_private_text(before, gap, after):
    redacted = Memory().redact(f"{before}{gap}{TOKEN}{gap}{after}<private>zanzibar</private>{after}")
    assert TOKEN[4:] not in redacted and "zanzibar" not in redacted
