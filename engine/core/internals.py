"""The only uses of other libraries' private parts, each with its reason and a test."""

import inspect
from collections.abc import Callable
from typing import Any


def loky_pipe_closer() -> Callable[[], None]:
    """Returns a function that closes the current worker pool's task pipe, if that pool has been shut down by then.

    When its workers are killed, loky leaves a thread writing to their pipe for good, with the run's data in hand.
    Only closing the pipe's other end frees that memory, and loky has no public way to do so.
    """
    from joblib.externals.loky import reusable_executor

    executor = reusable_executor._executor
    pipe = getattr(getattr(executor, "_call_queue", None), "_reader", None)
    return lambda: pipe.close() if pipe and executor._flags.shutdown else None


def unchecked_fit(tree: Any) -> Callable[..., Any]:
    """Returns the `fit` function of a scikit-learn tree without its check of the settings, and caches the tree's tags.

    On a small fold those two cost more than growing the tree, and no public setting turns them off.
    """
    from sklearn.utils import get_tags

    tags = get_tags(tree)
    tree.__sklearn_tags__ = lambda: tags
    fit: Callable[..., Any] = inspect.unwrap(type(tree).fit)
    return fit
