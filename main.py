"""Foldwise: opens the window, or runs one command."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

COMMANDS = {
    "read": "Print a file's table as Foldwise understands it, as CSV.",
    "run": "Validate a study's models, and write the results. The holdout stays sealed.",
    "holdout": "Record a pick, open the holdout, and write the results.",
    "script": "Write a Python script that reproduces the predictions without Foldwise.",
    "predict": "Fit a model on all labelled rows, and forecast the latest ones.",
}
_INTERRUPTED = 130


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments and arguments[0] in COMMANDS:
        return _run_command(arguments[0], arguments[1:])
    parser = argparse.ArgumentParser(
        prog="foldwise",
        description="Tells you whether a predictive model really works. Without a command, opens the window.",
        epilog="commands (each takes --help):\n"
        + "\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="a data file, study or bundle to open")
    path = parser.parse_args(arguments).file
    from gui.app import main as open_window

    return open_window(path)


def _run_command(name: str, arguments: list[str]) -> int:
    from engine.core.findings import UserError
    from engine.core.garbage import collect_less_often

    collect_less_often()
    command = import_module(f"engine.commands.{name}")
    parser = argparse.ArgumentParser(prog=f"foldwise {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    parser.set_defaults(write_pdf=_write_pdf)
    for stream in (sys.stdout, sys.stderr):
        # Names in the user's data must not end a command on a terminal that cannot show them.
        getattr(stream, "reconfigure", dict)(errors="replace")
    try:
        command.main(parser.parse_args(arguments))
        sys.stdout.flush()
    except UserError as error:
        print(f"foldwise: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("foldwise: stopped. Finished fits are stored, and the same command resumes.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115 (the reader has left, as `head` does)
    return 0


def _write_pdf(*arguments: Any) -> None:
    """The engine knows nothing of Qt, so its commands are handed this."""
    from engine.core.findings import UserError

    try:
        from gui.report.headless import write_pdf
    except ImportError as error:
        raise UserError(f"The PDF needs Qt’s system libraries ({error}). Install them, or leave out --pdf.") from error
    write_pdf(*arguments)


if __name__ == "__main__":
    sys.exit(main())
