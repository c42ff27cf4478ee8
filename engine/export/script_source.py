"""The text of reproduce.py. It holds the engine's own code for a fit, and the user's text only as literals."""

import inspect
import keyword
import math
import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from string import Template
from typing import Any

from engine.core.arrays import last_where
from engine.core.findings import UserError
from engine.core.overlap import reaches
from engine.export.cells import column_order, inert, probability_title
from engine.models import classical
from engine.models.dataset import Dataset, History
from engine.models.fitting import CALIBRATION_FOLDS, Fitted
from engine.models.preprocessing import (
    MAX_CATEGORIES,
    Preprocessor,
    Scaling,
    as_forecasts,
    deviations,
    learned_labels,
    make_encoder,
    maturity,
)
from engine.models.spec import ModelSpec
from engine.models.tuning import INNER_FOLDS, inner_splits, validation_loss
from engine.run.keys import installed_version, versions_for
from engine.scoring.predictions import brier

_BLOCK = re.compile(r"^#if (.+)\n((?:.*\n)*?)#end\n", re.MULTILINE)
_FITTING: tuple[Any, ...] = (
    make_encoder,
    learned_labels,
    maturity,
    as_forecasts,
    deviations,
    Scaling,
    Preprocessor,
    Fitted,
)
_TUNING: tuple[Any, ...] = (reaches, inner_splits, brier, validation_loss)


def script_source(specs: list[ModelSpec], data: Dataset, classes: tuple[str, ...]) -> str:
    """Returns the script that fits these models again. Raises BadSettings."""
    wanted = {
        "classes" if classes else "numbers": True,
        "tuned": any(len(spec.candidates) > 1 for spec in specs),
        "scaled_by_symbol": any(spec.scales_by_symbol(data) for spec in specs),
        "series": data.history is not None,
        "columns": any(spec.traits.is_ready_made for spec in specs),
    }
    template = files("resources").joinpath("reproduce.py.template").read_text(encoding="utf-8")
    template = _BLOCK.sub(lambda block: block[2] if all(map(wanted.get, block[1].split())) else "", template)
    versions = {"pandas": installed_version("pandas")}
    for spec in specs:
        versions |= versions_for(spec)
    versions.pop("foldwise", None)
    settings = {
        "CLASSES": [inert(name) for name in classes],
        "MARKS_BLANKS": data.marks_blanks,
        "CATEGORICAL, IMPUTE, IS_LEVEL, SEED": (data.categorical, data.impute, data.is_level, specs[0].seed),
        "MAX_CATEGORIES, CALIBRATION_FOLDS, INNER_FOLDS": (MAX_CATEGORIES, CALIBRATION_FOLDS, INNER_FOLDS),
    }
    return Template(template).substitute(
        versions=" ".join(f"{name}=={version}" for name, version in sorted(versions.items()) if version),
        imports="\n".join(sorted({_import(at, spec) for at, spec in enumerate(specs) if spec.estimator})),
        models="\n".join(_model(position, spec) for position, spec in enumerate(specs)),
        settings="\n".join(f"{name} = {_literal(value)}" for name, value in settings.items()),
        fitting="\n\n".join(map(inspect.getsource, _FITTING)),
        tuning="\n\n".join(map(inspect.getsource, _TUNING)),
        text_columns=_literal(["symbol", "time", "horizon", "target_time", *(["actual"] if classes else [])]),
        probabilities=_literal([probability_title(classes[code]) for code in column_order(classes)]),
        series=_series_source(data.history) if data.history else "",
        chosen="choose(model, train)" if wanted["tuned"] else "model.estimators[0]",
    )


def _series_source(history: History) -> str:
    """The models of a series, without their module's docstring and its imports from the engine."""
    lines = inspect.getsource(classical).splitlines()[1:]
    own = "\n".join(line for line in lines if not line.startswith("from engine."))
    return f"PERIODS, AS_RETURN = {history.periods!r}, {history.as_return}\n\n\n{inspect.getsource(last_where)}\n{own}"


def given_column(position: int) -> str:
    """Returns the column of data.csv that holds the predictions of a `column` model."""
    return f"given_{position + 1}"


def _import(position: int, spec: ModelSpec) -> str:
    if not all(map(_is_name, spec.estimator.split("."))):
        raise UserError(f"The class of {spec.name!r}, {spec.estimator!r}, is not a Python name.", "models")
    # A custom class may have any name, so it gets one that nothing else in the script has.
    return (
        "from {} import {}".format(*spec.estimator.rsplit(".", 1)) + f" as Custom{position + 1}" * spec.traits.is_custom
    )


def _model(position: int, spec: ModelSpec) -> str:
    name = _literal(inert(spec.name))
    if spec.traits.is_ready_made:
        return f"    ModelSpec({name}, [], column={_literal(given_column(position))}),"
    if spec.traits.reads_history:
        series = spec.traits.implementation.rpartition(".")[2]
        return f"    ModelSpec({name}, [], series={_literal(series)}, params={_literal(dict(spec.params))}),"
    kind = f"Custom{position + 1}" if spec.traits.is_custom else spec.estimator.rpartition(".")[2]
    spec.build(spec.candidates[0] if spec.candidates else {}, 1)
    calls = [f"{kind}({_arguments(spec.arguments(chosen, 1))})" for chosen in spec.candidates or ({},)]
    listed = calls[0] if len(calls) == 1 else "".join(f"\n        {call}," for call in calls) + "\n    "
    flags = {"pooled=True": spec.pooled, "scale=False": not spec.scale, "balance=True": spec.balance}
    flags["penalty_per_row=True"] = any(
        spec.arguments(each, 1) != spec.arguments(each, 2) for each in spec.candidates or ({},)
    )
    return f"    ModelSpec({', '.join([name, f'[{listed}]', *(flag for flag, on in flags.items() if on)])}),"


def _arguments(arguments: Mapping[str, object]) -> str:
    return ", ".join(
        f"{name}={_literal(value)}" if _is_name(name) else f"**{_literal({name: value})}"
        for name, value in arguments.items()
    )


def _is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier() and not keyword.iskeyword(text)


def _literal(value: object) -> str:
    def joined(items: Iterable[object]) -> str:
        return ", ".join(map(_literal, items))

    match value:
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case None | int() | float():
            return repr(value)
        case list():
            return f"[{joined(value)}]"
        case tuple():
            return f"({joined(value)}{',' * (len(value) == 1)})"
        case dict():
            return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    quoted = repr(str(value))
    return quoted if '"' in quoted else f'"{quoted[1:-1]}"'
