"""Workers in a program that has no console, and libraries whose own system libraries are missing."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from engine.models import spec
from engine.models.build import specs_for
from tests.building import prepared_of, walks

_SCRIPT = """
import faulthandler, os, sys
from engine.run import pool
sys.stdin = sys.stdout = sys.stderr = None
pool._set_up_worker(int(sys.argv[1]), False)
faulthandler.enable()  # joblib's workers do this next
sys.stdout.write("A verbose model writes here.")
"""


def test_a_worker_starts_without_standard_streams():
    command = [sys.executable, "-c", _SCRIPT, str(os.getpid())]
    assert subprocess.run(command, cwd=Path(__file__).parents[3], timeout=120).returncode == 0


@pytest.mark.parametrize("fault", [OSError, ValueError])
def test_a_missing_openmp_library_is_explained(monkeypatch, fault):
    def load(_):
        raise fault("dlopen(lib_lightgbm.dylib, 0x0006): Library not loaded: @rpath/libomp.dylib")

    prepared = prepared_of(walks(1, 200), models=[{"kind": "ridge"}])
    model = specs_for(prepared.study, prepared.labelled)[0]
    monkeypatch.setattr(spec, "import_module", load)
    with pytest.raises(spec.BadSettings, match="brew install libomp"):
        model.estimator_class()


def test_a_bundles_worker_ends_quietly_if_it_cannot_reach_its_parent():
    frozen = runpy.run_path(str(Path(__file__).parents[3] / "packaging" / "frozen.py"))
    assert frozen["start"](["--multiprocessing-fork", "0"]) == 1
