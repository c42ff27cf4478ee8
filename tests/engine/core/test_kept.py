import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

from engine.core.kept import kept


class Owner:
    pass


def test_a_value_is_made_once_for_all_threads_and_again_for_other_inputs():
    owner, made = Owner(), []

    def make():
        time.sleep(0.02)
        made.append(len(made))
        return made[-1]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda _: kept(owner, "value", make, "a"), range(4))) == [0] * 4
    assert [kept(owner, "value", make, "b"), kept(owner, "other", make, "b")] == [1, 2]


def test_a_value_goes_with_its_owner():
    owner = Owner()
    value = weakref.ref(kept(owner, "value", Owner))
    assert value()
    del owner
    gc.collect()
    assert value() is None
