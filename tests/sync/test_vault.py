import json
import shutil

import pytest
from sync.machines import every_object, git, offline, settle

from wellworn.base.activity import Activity
from wellworn.base.errors import WellwornError
from wellworn.journal.sync.machines import machine_id
from wellworn.vault.layout import CONFLICT_FLAG

NOTE = "decisions/Queues.md"
SECRET = "ghp_" + "x7Kq2mVb9TzR4wLc8NhJ3yFd6GsA1pUe5oXi"


@pytest.fixture
def shared(pair):
    id = pair[0].add("Queues", "Use one queue.\n\nRetry three times.\n\nAlert on the fourth.")
    settle(*pair)
    return *pair, id


def test_two_edits_and_a_deletion_converge_and_a_failed_push_shows(cli, pair, remote):
    laptop, desktop = pair

    def run(machine, *arguments, **options):
        return cli(*arguments, env={"WELLWORN_HOME": str(machine.root)}, **options)

    queues = laptop.add("Queues", "Use one queue.")
    laptop.add("Caches", "Cache nothing.")
    assert "sent 2 files" in run(laptop, "sync", "--remote", remote).stdout
    assert json.loads(run(desktop, "sync", "--remote", remote, "--json").stdout)["files_received"] == 2
    laptop.replace(NOTE, "one queue", "a queue per tenant")
    (laptop.vault / "decisions/Caches.md").unlink()
    desktop.replace(NOTE, "one queue", "a queue per region")

    files = settle(laptop, desktop)
    assert list(files) == [NOTE]
    assert CONFLICT_FLAG in files[NOTE]
    assert not any(marker in files[NOTE] for marker in ("<<<<", "====", ">>>>"))
    for machine in pair:
        assert machine.finds("tenant") == machine.finds("region") == [queues]
        assert "Queues.md" in machine.problems()[0]
    desktop.write(NOTE, files[NOTE].partition(CONFLICT_FLAG)[0])
    assert desktop.problems() == []

    hook = remote / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho over quota >&2; exit 1\n")
    hook.chmod(0o755)
    assert "over quota" in run(desktop, "sync", code=1).stderr
    assert "could not push" in json.loads(run(desktop, "status", "--json").stdout)["problems"][0]
    assert "could not push" in desktop.memory.brief()[0]
    hook.unlink()
    settle(desktop, laptop)
    assert desktop.problems() == laptop.problems() == []


@pytest.mark.parametrize("default_branch", [None, "trunk"])
def test_vaults_with_unrelated_histories_join(pair, remote, tmp_path, default_branch):
    if default_branch:
        git(tmp_path, "init", "--quiet", "-b", default_branch, "start")
        (tmp_path / "start/LICENSE").write_text("Mine.")
        git(tmp_path / "start", "add", ".")
        git(tmp_path / "start", "commit", "-m", "Start")
        git(tmp_path / "start", "push", remote, default_branch)
        git(remote, "symbolic-ref", "HEAD", f"refs/heads/{default_branch}")
    ids = [pair[0].add("Queues", "Use Redis."), pair[1].add("Queues", "Use SQS."), pair[1].add("Zones", "Two.")]
    ids.append(pair[0].add("zones", "Three."))
    files = settle(*pair)
    assert len({name.casefold() for name in files if name.endswith(".md")}) == 4
    assert not any(CONFLICT_FLAG in text for text in files.values())
    assert all({entry["id"] for entry in machine.memory.entries()} == set(ids) for machine in pair)
    assert git(remote, "branch", "--format=%(refname:short)").split() == [default_branch or "main"]


def test_revisions_of_different_lines_merge_cleanly(shared):
    laptop, desktop, id = shared
    body = laptop.memory.show(id)["body"]
    laptop.memory.revise(id, body + "\n\nDrain before a deploy.", why="More", tags=["ops"])
    desktop.memory.revise(id, "Always. " + body, why="Firmer", tags=["jobs"])
    settle(laptop, desktop)
    entry = laptop.memory.show(id)
    assert entry["body"] == f"Always. {body}\n\nDrain before a deploy."
    assert sorted(entry["tags"]) == ["jobs", "ops"]


def test_an_edit_follows_a_rename(shared):
    laptop, desktop, _ = shared
    (laptop.vault / NOTE).rename(laptop.vault / "decisions/Jobs.md")
    desktop.replace(NOTE, "three", "five")
    files = settle(laptop, desktop)
    assert list(files) == ["decisions/Jobs.md"]
    assert "five" in files["decisions/Jobs.md"]


@pytest.mark.parametrize("order", [1, -1])
def test_an_edit_beats_a_deletion_and_a_forgetting(shared, order):
    laptop, desktop, id = shared
    laptop.memory.forget(id)
    desktop.replace(NOTE, "three", "five")
    assert "five" in settle(*(laptop, desktop)[::order])[NOTE]


@pytest.mark.parametrize("order", [1, -1])
def test_forgetting_beats_a_change_that_says_nothing_new(shared, machine, order):
    laptop, desktop, id = shared
    latecomer = machine("latecomer")
    latecomer.write(NOTE, laptop.read(NOTE))
    laptop.memory.forget(id)
    desktop.memory.revise(id, why="Old", status="archived")
    assert settle(*(laptop, desktop)[::order], latecomer) == {}
    assert b"Retry three" not in b"".join(path.read_bytes() for path in desktop.root.glob("*.db*"))


def test_two_figures_of_one_name_both_stay(pair):
    for machine, content in zip(pair, (b"\x89PNG one", b"\x89PNG two"), strict=True):
        machine.write("figures/plan.png", content)
    assert sorted(text[-3:] for text in settle(*pair).values()) == ["one", "two"]


def test_a_file_with_a_secret_is_left_alone_and_merged_once_it_is_clean(shared, remote):
    laptop, desktop, _ = shared
    laptop.replace(NOTE, "Use one queue.", f"Use one queue, with {SECRET}")
    written = laptop.read(NOTE)
    for old, new in (("three", "five"), ("fourth", "sixth")):
        desktop.replace(NOTE, old, new)
        desktop.sync()
        laptop.add(f"Also {new}", "It still travels.")
        laptop.sync()
        assert laptop.read(NOTE) == written
    desktop.sync()
    assert len(desktop.files()) == 3
    assert SECRET not in every_object(laptop.vault) + every_object(remote)

    laptop.replace(NOTE, SECRET, "the deploy token")
    laptop.memory.index(embed=False)
    text = settle(laptop, desktop)[NOTE]
    assert text.endswith("Use one queue, with the deploy token\n\nRetry five times.\n\nAlert on the sixth.\n")


def test_a_newer_vault_is_refused_untouched(shared, remote):
    laptop, desktop, _ = shared
    laptop.write(".wellworn/format", "2\n")
    git(laptop.vault, "commit", "-am", "Upgrade")
    git(laptop.vault, "push", "origin", "main")
    desktop.add("Caches", "Cache nothing.")
    before = desktop.files(), desktop.head(), git(remote, "show-ref")
    with pytest.raises(WellwornError, match="newer Wellworn"):
        desktop.sync()
    assert (desktop.files(), desktop.head(), git(remote, "show-ref")) == before
    assert "newer Wellworn" in desktop.problems()[0]


def test_hidden_files_and_links_are_not_checked_out(shared):
    laptop, desktop, _ = shared
    laptop.write(".obsidian/plugins/x/main.js", "run()")
    (laptop.vault / "link").symlink_to("decisions")
    git(laptop.vault, "add", ".")
    git(laptop.vault, "commit", "-m", "By hand")
    settle(laptop, desktop)
    assert sorted(path.name for path in desktop.vault.iterdir()) == [".git", ".wellworn", "decisions"]


def test_being_offline_loses_nothing(shared, remote):
    laptop, desktop, _ = shared
    laptop.replace(NOTE, "three", "five")
    with offline(remote), pytest.raises(WellwornError, match="could not reach"):
        laptop.sync()
    assert "could not reach" in laptop.problems()[0]
    assert "five" in settle(laptop, desktop)[NOTE]
    assert laptop.problems() == []


def test_uses_add_up_once_even_in_a_copied_home(shared, machine):
    laptop, desktop, id = shared
    session = laptop.talk("Where do the invoices go?").id
    for opener, opened in ((laptop, id), (laptop, id), (desktop, id), (laptop, session)):
        opener.memory.show(opened)
    settle(laptop, desktop)
    shutil.copytree(laptop.root, laptop.root.with_name("copy"))
    copy = machine("copy")
    copy.memory.show(id)
    settle(laptop, desktop, copy)
    assert len({machine_id(each.home) for each in (laptop, desktop, copy)}) == 3
    assert [Activity(each.home).uses(id) for each in (laptop, desktop, copy)] == [4, 4, 4]
    assert session not in every_object(laptop.vault)


def test_profiles_come_to_rest(pair, tmp_path):
    for machine, file in zip(pair, ("main.go", "main.rs"), strict=True):
        machine.take_in(machine.talk("Start the shop.").edit(file))
    heads = []
    for _ in range(3):
        for machine in pair:
            machine.memory.index(embed=False)
            machine.sync()
        heads.append(pair[1].head())
    assert heads[1] == heads[2]
    (profile,) = settle(*pair).values()
    assert profile.count("- Stack:") == 1
    assert CONFLICT_FLAG not in profile
