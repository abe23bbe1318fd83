"""The text of docs/commands.md."""

import click

from wellworn.cli import GROUPS, wellworn

INTRODUCTION = """\
# Commands

Generated from `--help` by `scripts/document-commands`.

Errors go to standard error, with exit code 1, or 2 for a mistake in the arguments. `status` exits 0 whatever it
reports; `doctor` exits 1 on a fault; `hook` always exits 0.
"""


def helps(command, parent):
    context = click.Context(
        command, parent, command.name, help_option_names=["-h", "--help"], terminal_width=100, max_content_width=100
    )
    yield command.get_help(context)
    for subcommand in getattr(command, "commands", {}).values():
        yield from helps(subcommand, context)


def reference():
    root, parts = click.Context(wellworn, info_name="wellworn"), [INTRODUCTION]
    for heading, names in GROUPS.items():
        parts.append(f"## {heading}\n")
        for name in names:
            texts = "\n\n".join(helps(wellworn.get_command(root, name), root))
            parts.append(f"### {name}\n\n```\n{texts}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(reference(), end="")
