import pytest
from driving import configure, in_home, write

from wellworn.base.config import Config
from wellworn.base.config_file import write_setting
from wellworn.base.errors import WellwornError
from wellworn.base.home import Home


@pytest.mark.parametrize(
    "saved",
    [
        'exclude = ["café"]\nbrief_bytes = 4000\n',
        '\ufeffexclude = ["café"]\r\nbrief_bytes = 4000',
        'Exclude = "café"\nBRIEF-BYTES = "4000"\n',
    ],
)
def test_a_config_is_read_however_it_was_saved(saved):
    configure(saved)
    for _ in ("parsed", "cached"):
        assert (list(Home().config.exclude), Home().config.brief_bytes) == (["café"], 4000)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("exclude = [", "not valid TOML"),
        ("exclude = " + "[" * 5000, "not valid TOML"),
        ("exclude = []".encode("utf-16"), "UTF-8"),
        ("confined = []", "Did you mean 'confine'"),
        ('exclude = ["a"]\nExclude = ["b"]', "twice"),
        ("brief_bytes = -1", "brief_bytes"),
        ('[[registers]]\nname = "cooking"\npatterns = ["("]', "bad pattern"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_mistake_is_named(saved, cause):
    configure(saved)
    with pytest.raises(WellwornError, match=cause):
        _ = Home().config


def test_a_broken_file_is_not_written_over():
    path = configure("exclude = [")
    with pytest.raises(WellwornError, match="not valid TOML"):
        write_setting(str(path), "brief_bytes", 1, Config)
    assert path.read_text() == "exclude = ["


def test_a_config_linked_from_dotfiles_stays_linked(home, user_home):
    dotfile = write(user_home / "dotfiles/wellworn.toml", "")
    home.folder()
    in_home("config.toml").symlink_to(dotfile)
    write_setting(home.path("config.toml"), "brief_bytes", 1, Config)
    assert dotfile.read_text() == "brief_bytes = 1\n"
