"""What someone new types, and what they are then told."""

import pytest
from builders import Claude
from driving import ask, index, repository, run, traces_of, write


@pytest.mark.parametrize(("typed", "meant"), [("serach", "search"), ("Status", "status"), ("remember", "add")])
def test_a_mistyped_command_gets_a_suggestion(typed, meant):
    assert f"Did you mean {meant!r}?" in run(typed, code=2).stderr


def test_help_is_also_a_word():
    assert run("help", "search").stdout == run("search", "--help").stdout
    assert run("help").stdout == run("--help").stdout


def test_flags_in_a_query_or_an_error_are_text():
    session = Claude().exchange("Why is the tree empty?", "The script ran git clean -fdxn and then ls -lh.")
    assert [hit["session"] for hit in ask("search", "clean", "-fdxn", "-lh", "-n1")] == [session.id]
    assert ask("fix", "-bash:", "zanzibar:", "command", "not", "found") == []


@pytest.mark.parametrize("command", ["search uploads", "sessions", "list", "timeline", "brief"])
def test_an_unknown_project_is_named_with_the_likely_one(command):
    Claude().user("Buffer the uploads")
    assert "'shpo'. Did you mean 'shop'?" in run(*command.split(), "--project", "shpo").stdout


def test_only_a_filter_that_cannot_match_is_blamed():
    Claude().user("Buffer the uploads")
    assert run("search", "xylophone", "--project", "SHOP", "--host", "claude").stdout == "Nothing matches.\n"
    assert "from the host 'codx'" in run("search", "uploads", "--host", "codx").stdout
    assert "The latest projects: shop." in run("sessions", "--project", "zanzibar").stdout


def test_a_rule_for_a_misspelt_project_is_remarked_on():
    Claude().user("Buffer the uploads")
    index()
    assert "Did you mean 'shop'?" in run("add", "--type", "rule", "--title", "No tabs", "--project", "shpo").stderr
    assert run("add", "--type", "rule", "--title", "No spaces", "--project", "Shop").stderr == ""


def test_a_note_without_a_body_says_how_to_give_one():
    assert "standard input" in run("add", "--title", "Signing", code=1).stderr


def test_index_says_when_search_by_meaning_could_not_start():
    Claude().user("Buffer the uploads")
    assert run("index", "--no-embed").stderr == ""
    assert "by keyword only" in run("index").stderr


def test_a_failure_of_the_system_names_its_file(user_home):
    write(user_home / "file", "")
    assert f"{user_home}/file/site: Not a directory." in run("export", "site", "file/site", code=1).stderr


def test_columns_line_up_in_any_script():
    for project in ("shop", "商店"):
        Claude(f"/work/{project}").user("Hello")
    rows = [row.replace("商店", "shop") for row in run("sessions").stdout.splitlines()[1:]]
    assert len(rows) == 2 and len({row.index("Hello") for row in rows}) == 1


def test_a_second_exclusion_keeps_the_first():
    run("config", "exclude", "client")
    assert ask("config", "exclude", "[ab]*", "client") == {"exclude": ["client", "[ab]*"]}
    assert ask("config", "exclude", "client", "--unset") == {"exclude": ["[ab]*"]}
    assert "does not list 'client'" in run("config", "exclude", "client", "--unset", code=1).stderr
    assert ask("config", "exclude", '["one", "two"]') == {"exclude": ["one", "two"]}


def test_a_job_has_one_model():
    run("config", "job_models", "links=claude", "timeline=codex")
    assert ask("config", "job_models", "links=off") == {"job_models": ["links=off", "timeline=codex"]}


def test_a_relative_folder_means_the_same_from_anywhere(user_home, monkeypatch):
    folder = repository(user_home / "client")
    write(user_home / "papers/gannets.md", "Gannets dive.")
    Claude(folder).user("Plan the Zanzibar merger")
    run("config", "documents", "papers")
    monkeypatch.chdir(folder)
    run("config", "exclude", ".")
    index()
    assert traces_of("zanzibar") == [] and [hit["source"] for hit in ask("search", "gannets")] == ["document"]
    assert "papers does not exist" in run("config", "documents", "papers", code=1).stderr


def test_config_takes_yes_for_true_and_wants_a_key_to_unset():
    assert ask("config", "sync_archive", "Yes") == {"sync_archive": True}
    assert "which setting" in run("config", "--unset", code=2).stderr
