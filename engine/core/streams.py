"""Standard streams for a process that was started without a console."""

import os
import sys
from pathlib import Path


def supply_missing_streams() -> None:
    """Points each missing standard stream at the null device.

    A windowed program on Windows has none, and libraries that use them fail: joblib's workers do so as they start.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115
