"""The `wellworn` program."""

import gc
import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    gc.set_threshold(200_000)  # importing and indexing make many small objects, and hardly a cycle
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # Arguments and paths are UTF-8 whatever the locale claims, and only a new interpreter can read them so.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "wellworn", *arguments])
    # A hook runs at every prompt and must not fail on a bad flag, so it bypasses the argument parser.
    if arguments[:1] == ["hook"] and {"-h", "--help"}.isdisjoint(arguments):
        from wellworn.hooks import run

        run(arguments[1:])
    else:
        from wellworn.cli import main as run_command

        try:
            run_command()
        finally:
            gc.freeze()  # or the interpreter would look through them all once more as it exits


if __name__ == "__main__":
    main()
