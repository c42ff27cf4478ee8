"""The key of a stored fit: a hash of everything that determines it."""

from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path

import numpy as np

from engine.core.arrays import Ints, reduce_groups
from engine.models.dataset import Dataset
from engine.models.spec import ModelSpec
from engine.run.jobs import FoldBatch, Job

_ENGINE = Path(__file__).parents[1]
_ALWAYS = ("foldwise", "numpy", "scipy", "scikit-learn")
_DISTRIBUTIONS: dict[str, tuple[str, ...]] = {"sklearn": (), "": (), "xgboost": ("xgboost", "xgboost-cpu")}
_DISTRIBUTIONS |= {name: (name,) for name in ("cubist", "lightgbm", "statsmodels")}
_packages = cache(packages_distributions)


@cache
def installed_version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return ""


@cache
def code_version() -> str:
    """Returns a hash of the source that makes a fit and its training scores. A frozen bundle carries it too."""
    sources = (path for name in ("core", "models", "run", "scoring") for path in sorted((_ENGINE / name).rglob("*.py")))
    return sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def versions_for(spec: ModelSpec) -> dict[str, str]:
    """Returns the installed version of each library that this model's numbers depend on."""
    package = "statsmodels" if spec.traits.reads_history else spec.estimator.partition(".")[0]
    own = _DISTRIBUTIONS[package] if package in _DISTRIBUTIONS else _packages().get(package, ())
    return {name: found for name in (*_ALWAYS, *own) if (found := installed_version(name))}


class Keys:
    def __init__(self, data: Dataset, cells: FoldBatch, folds: int, scores: tuple[str, ...]) -> None:
        self._folds = folds
        self._common = repr(
            (
                data.categorical,
                data.impute,
                data.marks_blanks,
                data.classes,
                data.is_level,
                data.features.shape[1],
                scores,
            )
        )
        self._first_usable = np.searchsorted(data.usable_rows, data.symbol_bounds)
        # Rows after a symbol's last used one cannot matter, so appending to the holdout refits nothing.
        stops = [reduce_groups(np.maximum, part.stop, part.bounds[::folds]) for part in (cells.train, cells.test)]
        self._symbols = [
            _digest(data, data.usable_rows[start:stop])
            for start, stop in zip(self._first_usable[:-1], np.maximum(*stops).astype(np.int64), strict=True)
        ]
        self._specs: dict[str, bytes] = {}
        self._batches: dict[int, tuple[FoldBatch, bytes]] = {}

    def of(self, job: Job) -> bytes | None:
        """Returns the key, or None for a model that reads more than features, or whose code has no version."""
        spec, batch = job.spec, job.batch
        if not spec.traits.uses_features:
            return None
        if spec.name not in self._specs:
            versions = versions_for(spec)
            unversioned = not spec.estimator.startswith("sklearn.") and set(versions) <= set(_ALWAYS)
            described = repr((replace(spec, name="", is_baseline=False), versions, code_version(), self._common))
            self._specs[spec.name] = b"" if unversioned else described.encode()
        if not self._specs[spec.name]:
            return None
        if id(batch) not in self._batches:
            self._batches[id(batch)] = batch, self._batch_digest(batch)
        return sha256(self._specs[spec.name] + self._batches[id(batch)][1]).digest()

    def _batch_digest(self, batch: FoldBatch) -> bytes:
        symbols = batch.cells // self._folds
        digest = sha256(b"".join(self._symbols[symbol] for symbol in symbols.tolist()))
        for part in (batch.train, batch.test):
            first = np.repeat(self._first_usable[symbols], np.diff(part.bounds))
            digest.update(np.concatenate([part.bounds, part.start - first, part.stop - first]).data)
        return digest.digest()


def _digest(data: Dataset, rows: Ints) -> bytes:
    digest = sha256(np.ascontiguousarray(data.features_of(rows)).tobytes())
    for values in (
        data.labels,
        data.reference_value,
        data.times,
        data.label_end,
        data.groups,
        data.base,
        data.unit,
        data.trust,
        data.floor,
    ):
        digest.update(b"-" if values is None else values[rows].data)
    return digest.digest()
