"""Set-up, the health check and uninstalling, with the real clients."""

import json
import shutil
import tomllib

import pytest
from hosts.health import doctor

OWN_HOOKS = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo from-my-own-hook"}]}]}


def test_set_up_twice_then_uninstall_leaves_the_users_settings_as_they_were(rig):
    claude_settings, codex_hooks = rig.home / ".claude/settings.json", rig.home / ".codex/hooks.json"
    own = {"hooks": OWN_HOOKS, "permissions": {"allow": ["Bash(ls *)"]}, "cleanupPeriodDays": 90}
    claude_settings.parent.mkdir()
    claude_settings.write_text(json.dumps(own))
    codex_hooks.write_text(json.dumps({"hooks": OWN_HOOKS}))
    rig.codex.config.write_text("# my comment\n" + rig.codex.config.read_text())
    codex_settings = rig.codex.config.read_text()

    rig.wellworn("setup")
    once = claude_settings.read_text(), rig.codex.config.read_text()
    rig.wellworn("setup")
    assert (claude_settings.read_text(), rig.codex.config.read_text()) == once
    assert "from-my-own-hook" in rig.claude.ask("hello", cwd=rig.project("shop")).text

    rig.wellworn("index", "--no-embed")
    rig.wellworn("uninstall")
    rig.wellworn("uninstall")
    assert json.loads(claude_settings.read_text()) == {
        **own,
        "enabledPlugins": {},
        "extraKnownMarketplaces": {},
    }
    assert json.loads(codex_hooks.read_text()) == {"hooks": OWN_HOOKS}
    assert rig.codex.config.read_text() == codex_settings
    left = {path.name for path in (rig.home / ".wellworn").iterdir()}
    assert "archive.db" in left and not left & {"bin", "plugins"}


def test_setup_says_what_to_approve_and_doctor_sees_it_done(rig):
    said = " ".join(rig.wellworn("setup").stdout.split())
    assert "Hooks need review" in said and "mcp__plugin_wellworn_wellworn" in said
    before = doctor(rig, code=1)
    assert before["Codex", "hooks"].startswith("fault: The hooks are untrusted")
    assert before["Claude Code", "tools"].startswith("todo")

    rig.codex.trust_hooks()
    rig.claude.approve_tools()
    rig.wellworn("setup")  # as after an upgrade, which must not cost the approvals
    after = doctor(rig, code=0)
    for check in ("Codex", "hooks"), ("Codex", "tools"), ("Claude Code", "tools"):
        assert after[check].startswith("ok")


def test_doctor_names_broken_wiring_and_setup_mends_it(rig):
    assert "not installed" in doctor(rig, code=1)["Codex", "plugin"]
    rig.wellworn("setup")
    rig.run("claude", "plugin", "disable", "wellworn@wellworn")
    shutil.rmtree(rig.home / ".wellworn/plugins/codex")
    (rig.home / ".wellworn/bin/wellworn").unlink()
    broken = doctor(rig, code=1)
    assert "switched off" in broken["Claude Code", "plugin"]
    assert broken["Codex", "plugin"].startswith("fault")
    assert broken["Wellworn", "launcher"].startswith("fault")

    rig.wellworn("setup")
    assert [check for check, found in doctor(rig, code=1).items() if "fault:" in found] == [("Codex", "hooks")]


def test_setup_follows_a_home_that_has_moved(rig):
    rig.wellworn("setup")
    rig.env["WELLWORN_HOME"] = str((rig.home / ".wellworn").rename(rig.home / 'it\'s "here"'))
    assert doctor(rig, code=1)["Claude Code", "plugin"].startswith("fault")
    rig.wellworn("setup")
    found = doctor(rig, code=1)
    assert found["Claude Code", "plugin"].startswith("ok") and found["Codex", "plugin"].startswith("ok")


def test_each_profile_of_a_host_is_set_up_and_removed_by_itself(rig):
    rig.wellworn("setup")
    usual = rig.env
    (work := rig.home / "work").mkdir()
    rig.env = usual | {"CLAUDE_CONFIG_DIR": str(work), "CODEX_HOME": str(work)}
    rig.wellworn("setup")
    assert "wellworn@wellworn" in json.loads((work / "settings.json").read_text())["enabledPlugins"]
    assert "wellworn@wellworn" in tomllib.loads((work / "config.toml").read_text())["plugins"]
    rig.wellworn("uninstall")
    assert "wellworn" not in (work / "settings.json").read_text() + (work / "config.toml").read_text()

    rig.env = usual
    found = doctor(rig, code=1)
    for check in ("Wellworn", "launcher"), ("Claude Code", "plugin"), ("Codex", "plugin"):
        assert found[check].startswith("ok")


def test_one_hosts_failure_does_not_hold_up_the_other(rig):
    rig.codex.config.write_text("not = = toml")
    said = rig.wellworn("setup", code=1).stdout
    assert "config.toml" in said and rig.codex.config.read_text() == "not = = toml"
    assert doctor(rig, code=1)["Claude Code", "plugin"].startswith("ok")


def test_a_host_that_is_not_installed_is_no_fault(rig):
    (rig.programs / "codex").unlink()
    rig.wellworn("setup")
    assert doctor(rig, code=0)["Codex", "client"].startswith("note")


@pytest.mark.parametrize("gone", ["bin", ""])
def test_the_clients_carry_on_when_our_files_are_gone(rig, gone):
    rig.wellworn("setup")
    shutil.rmtree(rig.home / ".wellworn" / gone)
    shop = rig.project("shop")
    for client, flags in (rig.claude, []), (rig.codex, ["--dangerously-bypass-hook-trust"]):
        turn = client.ask("Work it out", client.shell("echo got-$((6*7))"), "Done.", cwd=shop, flags=flags)
        assert "got-42" in turn.text
