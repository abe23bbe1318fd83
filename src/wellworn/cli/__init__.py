"""The command line. A command's module is imported only when it runs."""

import io
import os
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
# Agents know these commands by the names of their tools.
_TOOLS = {"recall": "search", "read": "show", "remember": "add"}
_NOT_UTF8 = "An argument is not UTF-8 text. Type it again."


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"{__name__}.{_MODULES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if any(_is_garbled(argument) and not os.path.exists(argument) for argument in args):
            raise click.ClickException(_NOT_UTF8)
        return super().parse_args(ctx, [*args[1:], "--help"] if args[:1] == ["help"] else args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            import difflib

            for close in difflib.get_close_matches(args[0].lower(), [*_MODULES, *_TOOLS], n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {_TOOLS.get(close, close)!r}?")
        return super().resolve_command(ctx, args)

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
            raise click.ClickException(_NOT_UTF8) from None
        except WellwornError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            subject = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{subject}{error.strerror or error}.") from None
        except (
            apsw.FullError,
            apsw.IOError,
            apsw.ReadOnlyError,
            apsw.CantOpenError,
            apsw.BusyError,
        ) as error:
            advice = "Nothing already stored was lost. Check the disk and the folder's permissions: wellworn doctor"
            raise click.ClickException(f"The memory could not be written ({error}). {advice}") from None


def _is_garbled(argument: str) -> bool:
    return argument.encode(errors="replace").decode() != argument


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
