"""The bundle's entry. joblib starts its workers and resource trackers by running this program as if it were Python."""

import re
import runpy
import sys
import traceback
from importlib import import_module
from pathlib import Path

from engine.core.streams import supply_missing_streams

_WORKER = "joblib.externals.loky.backend.popen_loky_posix"
_TRACKER = re.compile(
    r"from (multiprocessing|joblib\.externals\.loky\.backend)\.resource_tracker import main; ?main\((.*)\)"
)


def start(arguments: list[str]) -> int:
    supply_missing_streams()
    if arguments[:2] == ["-m", _WORKER]:
        del sys.argv[1:3]
        runpy.run_module(_WORKER, run_name="__main__")
    elif arguments[:1] == ["--multiprocessing-fork"]:
        return _work_on_windows(int(arguments[1]))
    elif "-c" in arguments and (tracker := _TRACKER.fullmatch(arguments[-1])):
        from ast import literal_eval

        import_module(f"{tracker[1]}.resource_tracker").main(*literal_eval(f"({tracker[2]},)"))
    elif len(arguments) == 2 and arguments[0] == "--self-test":
        from self_test import self_test

        return self_test(Path(arguments[1]))
    else:
        from main import main

        return main(arguments)
    return 0


def _work_on_windows(pipe: int) -> int:
    import psutil

    try:
        # A frozen worker is not told its parent, from which it must take its pipe.
        import_module("joblib.externals.loky.backend.popen_loky_win32").main(pipe, psutil.Process().ppid())
    except Exception:
        # As when the window closes while its workers start. Left uncaught, it would put an error box on the screen.
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(start(sys.argv[1:]))
