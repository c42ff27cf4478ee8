"""Garbage collection for a process without a window."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def collect_less_often() -> None:
    """Spares the collector most of its passes over the libraries' objects, as they are imported and at the exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
