"""The one benchmark command: `python -m tests.benchmarks [NAME ...]`. It prints the tables of docs/performance.md."""

import argparse
import compileall
import os
import tempfile
from importlib import import_module
from pathlib import Path

NAMES = (
    "waiting",
    "estimates",
    "fitting",
    "starting",
    "reading",
    "joining",
    "timeline",
    "scale",
    "features",
    "scoring",
    "ranking",
    "redrawing",
    "leaks",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
    for source in ("engine", "gui"):
        # As in an installation, and as the libraries that they are timed against.
        compileall.compile_dir(Path(__file__).parents[2] / source, quiet=1)
    for name in parser.parse_args().names or NAMES:
        if name not in NAMES:
            parser.error(f"there is no benchmark called {name!r}")
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["FOLDWISE_HOME"] = str(Path(scratch, "home"))
            print(f"\n## {name}\n", flush=True)
            import_module(f"tests.benchmarks.{name}").main(Path(scratch))
