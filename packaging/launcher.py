"""Installed as foldwise/__init__.py: puts the flat folders beside it on the path, then starts the app."""

import sys
from pathlib import Path


def launch() -> int:
    sys.path.insert(0, str(Path(__file__).parent))
    from engine.core.streams import supply_missing_streams
    from main import main

    supply_missing_streams()
    return main()
