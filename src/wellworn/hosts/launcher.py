"""The script through which hosts run Wellworn. Its path stays the same while the package moves."""

from __future__ import annotations

import site
import sys
from pathlib import Path
from shlex import quote
from typing import Any

from wellworn.base.files import write_atomically
from wellworn.base.home import Home
from wellworn.hosts.programs import CLIENT_INFO, converse, run

Tool = dict[str, Any]  # as MCP describes one

# `-c` and not `-m`, because importing runpy would cost every hook several milliseconds.
SCRIPT = """\
#!/bin/sh
# Written by `wellworn setup`. The agents' plugins run Wellworn through this file.
python={python}
export WELLWORN_HOME={home}
if [ ! -x "$python" ]; then
    [ "$1" = hook ] && exit 0
    printf '%s is gone\\n' "$python" >&2
    exit 1
fi
exec "$python" {isolation} -c '
import sys
try:
    from wellworn.__main__ import main
except ImportError:
    sys.exit(0 if sys.argv[1:2] == ["hook"] else sys.executable + " no longer has the package")
sys.argv[0] = "wellworn"
main()' "$@"
"""


def launcher_path(home: Home) -> Path:
    return Path(home.path("bin", "wellworn"))


def write_launcher(home: Home) -> None:
    # Both keep the project's folder and PYTHONPATH out, but -I would also hide a `pip install --user`.
    isolation = "-EP" if Path(__file__).is_relative_to(site.getusersitepackages()) else "-I"
    script = SCRIPT.format(python=quote(sys.executable), home=quote(home.root), isolation=isolation)
    home.folder("bin")
    write_atomically(launcher_path(home), script.encode(), mode=0o700)


def served_tools(home: Home) -> list[Tool]:
    """Start the server as a host does. Hooks fail in silence, so only this shows a broken launcher."""
    launcher = str(launcher_path(home))
    run(launcher, "--version")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT_INFO}
    results = converse([launcher, "mcp"], ("initialize", hello), ("notifications/initialized", {}), ("tools/list", {}))
    tools: list[Tool] = results["tools/list"]["tools"]
    return tools
