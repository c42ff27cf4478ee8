import gc
import weakref
from contextlib import suppress

import numpy as np

from engine.core.progress import Stopped
from engine.core.threads import in_parallel


def test_results_come_in_order():
    assert list(in_parallel(lambda item: -item, range(50))) == [(item, -item) for item in range(50)]


def test_stopped_work_frees_its_arrays_without_a_collection():
    def stopped():
        matrix = np.zeros(3)

        def work(item):
            raise Stopped(len(matrix))

        with suppress(Stopped):
            list(in_parallel(work, range(20)))
        return weakref.ref(matrix)

    gc.disable()
    try:
        assert stopped()() is None
    finally:
        gc.enable()
