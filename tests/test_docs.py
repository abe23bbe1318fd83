import re
from pathlib import Path

import pytest
from builders import Claude
from command_reference import reference

from wellworn import Memory
from wellworn.base.config import Config

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def test_the_command_reference_is_current():
    assert read("docs/commands.md") == reference(), "Run scripts/document-commands"


def test_every_setting_is_documented():
    assert [key for key in Config.__annotations__ if f"`{key}`" not in read("docs/configuration.md")] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read("README.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", read(file), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_python_example_runs():
    exec(re.search(r"```python\n(.*?)```", read("docs/concepts.md"), re.S)[1], {})
    assert [(entry["title"], entry["rejected"]) for entry in Memory().entries()] == [("Queue in Postgres", ["Redis"])]


def test_the_shell_completes_commands_options_and_values(cli):
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_WELLWORN_COMPLETE": "bash_complete"}
        return [item.partition(",")[2] for item in cli(env=words).stdout.split()]

    assert completions("wellworn sea") == ["search"]
    assert completions("wellworn search --keyw") == ["--keyword"]
    assert completions("wellworn search --kind comm") == ["command"]
    assert completions("wellworn config brief") == ["brief_bytes"]
    Claude().user("Hello")
    Memory().index(embed=False)
    assert completions("wellworn sessions --project s") == ["shop"]
