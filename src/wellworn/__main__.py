"""The `wellworn` program."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    # A hook runs at every prompt and must not fail on a bad flag, so it bypasses the argument parser.
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        from wellworn.hooks import run

        run(arguments[1:])
    else:
        from wellworn.cli import main as run_command

        run_command()


if __name__ == "__main__":
    main()
