"""Estimators that misbehave on request."""

import os
import time
from pathlib import Path

from sklearn.linear_model import Ridge


class Moody(Ridge):
    """Does `act` when given exactly `rows` training rows, or always where that is 0."""

    def __init__(self, act="raise", rows=0, marker=""):
        super().__init__()
        self.act, self.rows, self.marker = act, rows, marker

    def fit(self, features, target):
        if self.marker:
            Path(self.marker, str(os.getpid())).touch()
        if self.rows in (0, len(target)):
            if self.act == "die":
                os._exit(9)
            if self.act == "raise":
                raise RuntimeError("no luck today")
            if self.act == "starve":
                raise MemoryError
            time.sleep(float(self.act))
        return super().fit(features, target)


MOODY = "tests.estimators.Moody"


def moody(act, rows=0, marker=""):
    return {
        "kind": "custom",
        "name": "moody",
        "estimator": MOODY,
        "params": {"act": act, "rows": rows, "marker": str(marker)},
    }


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
