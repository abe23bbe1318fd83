import pytest
from driving import git, repository

from wellworn.base.repository import find_root, identify, remote_key


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/acme/shop",
        "https://bot:p@ss@Example.com/Acme/shop.git/",
        "https://example.com/acme/shop.git?token=1",
        "git@example.com:acme/shop.git",
        "ssh://git@example.com:2222/acme/shop",
    ],
)
def test_every_spelling_of_a_remote_has_one_key(url):
    assert remote_key(url) == "example.com/acme/shop"


@pytest.mark.parametrize("url", ["", "/srv/shop.git", "../shop", "C:\\code\\shop", "file:///srv/shop"])
def test_a_local_path_is_no_remote(url):
    assert remote_key(url) is None


def test_dotfiles_in_the_home_folder_do_not_own_what_lies_below(user_home):
    git(user_home, "init")
    assert find_root(str(user_home / "scratch")) is None


def test_clones_of_each_other_end_the_search(user_home):
    first = repository(user_home / "first", str(user_home / "second"))
    repository(user_home / "second", str(first))
    assert identify(str(first)) == str(first)
