"""Makes a few calls in this computer's worker processes, with progress and Stop."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.run.dispatch import cancelling, local_workers

T = TypeVar("T")


def parallel_map(
    calls: Sequence[Callable[[], T]], jobs: int | None, progress: Progress, doing: str, model: str
) -> list[T]:
    """Their results, in order. Raises Stopped, or a UserError that names `model` if a worker dies."""
    from joblib import delayed

    done: dict[int, T] = {}
    progress.report(0, doing)
    with local_workers(jobs, progress) as workers, cancelling(workers, progress):
        try:
            with workers.finishing(delayed(_numbered)(number, call) for number, call in enumerate(calls)) as results:
                for number, result in results:
                    done[number] = result
                    progress.report(len(done) / len(calls), doing)
        except workers.crash as error:
            progress.check()
            raise UserError(f"The fit of {model!r} crashed or ran out of memory.", "models") from error
    return [done[number] for number in range(len(calls))]


def _numbered(number: int, call: Callable[[], T]) -> tuple[int, T]:
    return number, call()
