"""The `wellworn` program."""

import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # Arguments and paths are UTF-8 whatever the locale claims, and only a new interpreter can read them so.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "wellworn", *arguments])
    # A hook runs at every prompt and must not fail on a bad flag, so it bypasses the argument parser.
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        from wellworn.hooks import run

        run(arguments[1:])
    else:
        from wellworn.cli import main as run_command

        run_command()


if __name__ == "__main__":
    main()
