import pytest

from wellworn.base.home import Home
from wellworn.hosts.claude_code import ClaudeCode
from wellworn.hosts.codex import Codex


@pytest.mark.parametrize(("host", "variable"), [(ClaudeCode, "CLAUDE_CONFIG_DIR"), (Codex, "CODEX_HOME")])
def test_a_tilde_in_the_settings_folder_means_the_home_folder(host, variable, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv(variable, "~/profiles/work")

    assert host(Home(str(tmp_path / "memory"))).settings_folder == tmp_path / "profiles" / "work"
