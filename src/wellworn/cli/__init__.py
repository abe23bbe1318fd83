"""The command line. A command's module is imported only when it runs."""

import io
import sys
from importlib import import_module

import apsw
import click

from wellworn.base.errors import WellwornError

# For each heading of the help, its commands.
GROUPS = {
    "Set up": ("setup", "uninstall", "demo", "status", "doctor", "config"),
    "Find": ("search", "show", "sessions", "topics", "timeline", "brief", "fix", "log"),
    "Write": ("add", "revise", "list", "resolve", "guide", "backfill", "council", "voice"),
    "Keep": ("index", "reclassify", "sweep", "audit", "eval", "secrets", "pause", "forget", "sync", "export"),
    "Connect": ("hook", "mcp", "serve", "token", "listen", "slack", "telegram"),
}
# A command is in the module of its name, unless it shares one of these.
_SHARED = {
    "setup": ("uninstall",),
    "find": ("sessions", "brief", "log"),
    "write": ("add", "revise", "list", "resolve", "guide"),
    "keep": ("index", "reclassify", "sweep"),
    "privacy": ("secrets", "pause", "forget"),
    "connect": ("hook", "mcp"),
    "serve": ("token",),
    "companions": ("listen", "slack", "telegram"),
}
_MODULES = {name: name for names in GROUPS.values() for name in names}
_MODULES |= {name: module for module, names in _SHARED.items() for name in names}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"{__name__}.{_MODULES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in GROUPS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(heading):
                formatter.write_dl([(f"{name:10}", c.get_short_help_str(200)) for name, c in commands.items() if c])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except UnicodeEncodeError:
            raise click.ClickException("An argument is not UTF-8 text. Type it again.") from None
        except (WellwornError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except (
            apsw.FullError,
            apsw.IOError,
            apsw.ReadOnlyError,
            apsw.CantOpenError,
            apsw.BusyError,
        ) as error:
            advice = "Nothing already stored was lost. Check the disk and the folder's permissions: wellworn doctor"
            raise click.ClickException(f"The memory could not be written ({error}). {advice}") from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option("--agent", metavar="NAME", help="Who is asking. [default: $WELLWORN_AGENT]")
@click.version_option(package_name="wellworn")
def wellworn(agent: str | None) -> None:
    """Long-term memory for coding agents. Start with: wellworn setup"""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    wellworn(prog_name="wellworn")
