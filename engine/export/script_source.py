"""The text of reproduce.py. It holds only what its study needs, and the user's text only as literals."""

import keyword
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from string import Template

from engine.core.findings import UserError
from engine.export.cells import inert
from engine.models.dataset import Dataset
from engine.models.preprocessing import MAX_CATEGORIES
from engine.models.spec import ModelSpec
from engine.models.tuning import INNER_FOLDS
from engine.run.keys import installed_version, versions_for

_BLOCK = re.compile(r"^#if (.+)\n((?:.*\n)*?)#end\n", re.MULTILINE)
_IMPORTS = {
    "encoded": ("sklearn.compose.ColumnTransformer", "sklearn.preprocessing.OneHotEncoder"),
    "imputed": ("sklearn.impute.SimpleImputer",),
    "calibrated": ("sklearn.calibration.CalibratedClassifierCV",),
    "balanced": ("sklearn.utils.validation.has_fit_parameter",),
    "tuned_plainly": ("sklearn.model_selection.GroupKFold", "sklearn.model_selection.KFold"),
}


def script_source(specs: list[ModelSpec], data: Dataset, classes: tuple[str, ...]) -> str:
    """Raises BadSettings."""
    needs = {need for need, wanted in _needs(specs, data).items() if wanted}
    template = files("resources").joinpath("reproduce.py.template").read_text(encoding="utf-8")
    template = _BLOCK.sub(lambda block: block[2] if needs.issuperset(block[1].split()) else "", template)
    versions = {"pandas": installed_version("pandas"), "scikit-learn": installed_version("scikit-learn")}
    for spec in specs:
        versions |= versions_for(spec)
    versions.pop("foldwise", None)
    return Template(template).substitute(
        versions=" ".join(f"{name}=={version}" for name, version in sorted(versions.items()) if version),
        imports="\n".join(_imports(specs, needs)),
        settings="\n".join(_settings(specs, data, classes, needs)),
        text_columns=_literal(["symbol", "time", *(["actual"] if classes else [])]),
        chosen="choose(model, train)" if "tuned" in needs else "model.estimators[0]",
    )


def given_column(position: int) -> str:
    """Where data.csv holds the predictions of a `column` model."""
    return f"given_{position + 1}"


def _needs(specs: list[ModelSpec], data: Dataset) -> dict[str, object]:
    tuned, balanced = any(len(spec.candidates) > 1 for spec in specs), any(spec.balance for spec in specs)
    return {
        "numbers": not data.classes,
        "classes": data.classes,
        "encoded": data.needs_encoding,
        "imputed": data.impute,
        "tuned": tuned,
        "tuned_in_time": tuned and data.times is not None,
        "tuned_plainly": tuned and data.times is None,
        "balanced": balanced,
        "unbalanced": data.classes and not balanced,
        "calibrated": data.classes and any(spec.kind in ("svm", "custom") for spec in specs),
        "scaled_by_symbol": any(spec.scales_by_symbol(data) for spec in specs),
        "penalty_per_row": any(map(_penalises_each_row, specs)),
        "columns": any(spec.kind == "column" for spec in specs),
    }


def _penalises_each_row(spec: ModelSpec) -> bool:
    return spec.kind in ("lasso", "elastic_net") and any(
        spec.arguments(chosen, 1) != spec.arguments(chosen, 2) for chosen in spec.candidates or ({},)
    )


def _imports(specs: list[ModelSpec], needs: set[str]) -> list[str]:
    paths = {"sklearn.base.clone", *(path for need in needs for path in _IMPORTS.get(need, ()))}
    paths |= {spec.estimator for spec in specs if spec.kind not in ("custom", "column")}
    names = defaultdict(list)
    for path in sorted(paths):
        module, _, name = path.rpartition(".")
        names[module].append(name)
    # A custom class may have any name, so it gets one that nothing else in the script has.
    custom = [
        "from {} import {} as Custom{}".format(*_dotted(spec).rsplit(".", 1), position + 1)
        for position, spec in enumerate(specs)
        if spec.kind == "custom"
    ]
    return [*(f"from {module} import {', '.join(own)}" for module, own in names.items()), *custom]


def _dotted(spec: ModelSpec) -> str:
    if not all(map(_is_name, spec.estimator.split("."))):
        raise UserError(f"The class of {spec.name!r}, {spec.estimator!r}, is not a Python name.", "models")
    return spec.estimator


def _settings(specs: list[ModelSpec], data: Dataset, classes: tuple[str, ...], needs: set[str]) -> Iterator[str]:
    yield "MODELS = ["
    for position, spec in enumerate(specs):
        yield _model(position, spec)
    yield "]"
    if classes:
        yield f"CLASSES = {_literal([inert(name) for name in classes])}"
    if "tuned" in needs:
        yield f"INNER_FOLDS = {INNER_FOLDS}"
    if "tuned_plainly" in needs:
        yield f"SEED = {specs[0].seed}"
    if data.needs_encoding:
        numbers = [position for position in range(data.features.shape[1]) if position not in data.categorical]
        imputer = 'SimpleImputer(strategy="median", keep_empty_features=True)' if data.impute else '"passthrough"'
        one_hot = f'OneHotEncoder(handle_unknown="ignore", max_categories={MAX_CATEGORIES}, sparse_output=False)'
        yield "# Features by position. A category is its number among the sorted names."
        yield "ENCODER = ColumnTransformer(["
        yield f'    ("numbers", {imputer}, {numbers}),'
        yield f'    ("categories", {one_hot}, {list(data.categorical)}),'
        yield "])"


def _model(position: int, spec: ModelSpec) -> str:
    name = _literal(inert(spec.name))
    if spec.kind == "column":
        return f"    Model({name}, [], column={_literal(given_column(position))}),"
    kind = f"Custom{position + 1}" if spec.kind == "custom" else spec.estimator.rpartition(".")[2]
    spec.build(spec.candidates[0] if spec.candidates else {}, 1)
    calls = [f"{kind}({_arguments(spec.arguments(chosen, 1))})" for chosen in spec.candidates or ({},)]
    listed = calls[0] if len(calls) == 1 else "".join(f"\n        {call}," for call in calls) + "\n    "
    flags = {"pooled=True": spec.pooled, "scale=False": not spec.scale, "balance=True": spec.balance}
    flags["penalty_per_row=True"] = _penalises_each_row(spec)
    return f"    Model({', '.join([name, f'[{listed}]', *(flag for flag, on in flags.items() if on)])}),"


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
