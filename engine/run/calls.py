"""Makes a few calls in this computer's worker processes, with progress and Stop."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from engine.findings import UserError
from engine.run.dispatch import cancelling, local_workers
from engine.watch import Watch

T = TypeVar("T")


def run_calls(calls: Sequence[Callable[[], T]], jobs: int | None, watch: Watch, doing: str, model: str) -> list[T]:
    """Their results, in order. Raises Stopped, or a UserError that names `model` if a worker dies."""
    from joblib import delayed

    done: dict[int, T] = {}
    watch.report(0, doing)
    with local_workers(jobs, watch) as workers, cancelling(workers, watch):
        try:
            with workers.finishing(delayed(_numbered)(number, call) for number, call in enumerate(calls)) as results:
                for number, result in results:
                    done[number] = result
                    watch.report(len(done) / len(calls), doing)
        except workers.crash as error:
            watch.check()
            raise UserError(f"The fit of {model!r} crashed or ran out of memory.", "models") from error
    return [done[number] for number in range(len(calls))]


def _numbered(number: int, call: Callable[[], T]) -> tuple[int, T]:
    return number, call()
