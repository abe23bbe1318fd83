import json
import random
import shutil

import pytest
from builders import Claude
from sync.machines import every_object, git, offline, settle

from wellworn.base.activity import Activity
from wellworn.base.errors import WellwornError
from wellworn.journal.sync.archives import CACHE, REFS
from wellworn.journal.sync.machines import machine_id
from wellworn.journal.sync.remote import Remote


@pytest.fixture
def sharing(machine):
    return machine("laptop", sync_archive=True), machine("desktop", sync_archive=True)


def archives(remote):
    return git(remote, "for-each-ref", "--format=%(refname)", REFS).split()


def reachable(remote):
    return "".join(git(remote, "show", ref) for ref in archives(remote))


def test_conversations_stay_at_home_by_default(pair, remote):
    pair[0].talk("The zeppelin invoice is late.")
    settle(*pair)
    assert "zeppelin" not in every_object(remote)


def test_forgetting_and_pausing_travel_and_keep_out_a_fork(pair, remote, tmp_path):
    laptop, desktop = pair
    forgotten, paused = laptop.talk("The zeppelin invoice is late."), laptop.talk("The walrus contract is void.")
    desktop.take_in(paused)
    laptop.memory.forget(forgotten.id)
    laptop.memory.pause(paused.id)
    settle(laptop, desktop)

    fork = Claude(path=tmp_path / "fork.jsonl")
    fork.path.write_text(forgotten.path.read_text().replace(forgotten.id, fork.id))
    desktop.take_in(fork.exchange("Now the marmalade budget.", "Approved."))
    desktop.take_in(paused.exchange("More on the walrus.", "Yes."))
    assert desktop.finds("zeppelin") == desktop.finds("walrus") == []
    assert desktop.finds("marmalade") == [fork.id]
    assert Activity(desktop.home).paused() == [paused.id]


def test_forgetting_a_project_travels_without_its_name_and_spares_later_work(pair, remote):
    laptop, desktop = pair
    for machine in pair:
        machine.talk("The zeppelin invoice is late.", cwd="/work/acme")
    laptop.memory.forget(project="acme")
    later = desktop.talk("A new zeppelin order.", cwd="/work/acme", at=laptop.home.now() + 5)
    settle(laptop, desktop)
    assert desktop.finds("zeppelin") == [later.id]
    assert "acme" not in every_object(remote)


def test_what_was_done_on_one_machine_is_recalled_on_the_other(sharing, remote):
    laptop, desktop = sharing
    talk = laptop.take_in(laptop.talk("The zeppelin invoice is late.").run("make invoice", "no rule", code=2))
    other = desktop.talk("The walrus contract is void.")
    settle(laptop, desktop)
    assert (desktop.finds("zeppelin"), laptop.finds("walrus")) == ([talk.id], [other.id])
    laptop.take_in(talk.exchange("And the marmalade?", "Shipped."))
    assert (laptop.sync().conversations_sent, desktop.sync().conversations_received) == (1, 1)
    assert desktop.memory.show(talk.id)["messages"] == laptop.memory.show(talk.id)["messages"]

    assert len(archives(remote)) == 2
    assert all(git(remote, "rev-list", "--count", ref) == "1\n" for ref in archives(remote))
    assert "zeppelin" not in git(remote, "show", REFS + machine_id(desktop.home))
    before = git(remote, "show-ref")
    settle(laptop, desktop)
    assert git(remote, "show-ref") == before


@pytest.mark.parametrize("forgetter", [0, 1])
def test_a_forgotten_conversation_leaves_the_remote_and_every_cache(sharing, remote, forgetter):
    talk, kept = sharing[0].talk("The zeppelin invoice is late."), sharing[0].talk("The walrus contract is void.")
    settle(*sharing)
    sharing[forgetter].memory.forget(talk.id)
    sharing[forgetter].sync()
    assert "zeppelin" not in reachable(remote)
    assert "walrus" in reachable(remote)
    settle(*sharing)
    for machine in sharing:
        assert (machine.finds("zeppelin"), machine.finds("walrus")) == ([], [kept.id])
        assert "zeppelin" not in every_object(machine.root / CACHE) + every_object(machine.vault)


def test_forgetting_offline_clears_the_cache(sharing, remote):
    laptop = sharing[0]
    talk = laptop.talk("The zeppelin invoice is late.")
    laptop.sync()
    laptop.memory.forget(talk.id)
    with offline(remote), pytest.raises(WellwornError):
        laptop.sync()
    assert not list(laptop.root.glob(f"{CACHE}*"))
    laptop.sync()
    assert "zeppelin" not in reachable(remote)


def test_fences_hold_across_machines(sharing, remote):
    laptop, desktop = sharing
    for word, project in (("zeppelin", "acme"), ("walrus", "bank"), ("marmalade", "shop")):
        laptop.talk(f"The {word} invoice is late.", cwd=f"/work/{project}")
    laptop.configure(sync_archive=True, exclude=["acme"], confine=["bank"])
    desktop.configure(sync_archive=True, exclude=["shop"])
    settle(laptop, desktop)
    assert "zeppelin" not in every_object(remote)
    assert desktop.memory.status()["sessions"] == 0

    desktop.configure(sync_archive=True, confine=["bank"])
    assert desktop.sync().conversations_received == 2
    assert (len(desktop.finds("marmalade")), desktop.finds("walrus")) == (1, [])
    laptop.configure(sync_archive=True, exclude=["acme", "shop"])
    laptop.sync()
    assert "marmalade" not in reachable(remote)


def test_one_more_turn_moves_only_a_few_objects(sharing, remote, monkeypatch):
    laptop, desktop = sharing
    words = random.Random(1)
    talks = [laptop.talk(" ".join(words.choices(["red", "green", "blue"], k=50))) for _ in range(12)]
    settle(laptop, desktop)
    laptop.take_in(talks[0].exchange("And the marmalade?", "Shipped."))
    sizes, call = [], Remote._call

    def measuring(remote, doing, command, *arguments, **options):
        trace = laptop.root.with_name(f"pack {len(sizes)}")
        if command == "fetch":
            monkeypatch.setenv("GIT_TRACE_PACKFILE", str(trace))
        output = call(remote, doing, command, *arguments, **options)
        monkeypatch.delenv("GIT_TRACE_PACKFILE", raising=False)
        sizes.extend([int.from_bytes(trace.read_bytes()[8:12])] if trace.exists() else [])
        return output

    monkeypatch.setattr(Remote, "_call", measuring)
    git(remote, "config", "receive.unpackLimit", "1")
    laptop.sync()
    (pushed,) = remote.glob("objects/pack/*.pack")
    assert desktop.sync().conversations_received == 1
    assert int.from_bytes(pushed.read_bytes()[8:12]) < 12
    assert 0 < max(sizes) < 12


def test_a_lost_archive_comes_back_and_a_lost_cache_costs_nothing(sharing):
    laptop = sharing[0]
    talk = laptop.talk("The zeppelin invoice is late.")
    laptop.sync()
    shutil.rmtree(laptop.root / CACHE)
    for path in [*laptop.root.glob("archive.db*"), *laptop.root.glob("index.db*")]:
        path.unlink()
    laptop.sync()
    assert laptop.finds("zeppelin") == [talk.id]


def test_the_option_turns_sharing_on_and_off(cli, remote, home):
    Claude().exchange("The zeppelin invoice is late.", "Chased.")
    assert json.loads(cli("sync", "--remote", remote, "--archive", "--json").stdout)["conversations_sent"] == 1
    cli("sync", "--no-archive")
    assert archives(remote) == []
