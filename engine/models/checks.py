"""Sees that each of a model's parameters works as its library documents, or else refuses it with the reason."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from inspect import signature
from typing import Any

from engine.core.findings import Fix, UserError, counted
from engine.features.labelled import LabelledData
from engine.models.boosting_names import USUAL_NAMES, usual_name
from engine.models.spec import BadSettings, ModelSpec, Params
from engine.study.catalogue import LOGISTIC
from engine.study.models import ModelSettings
from engine.study.titles import model_title

_OUTSIDE_NAME = re.compile(
    r"(^|_)(file|filename|filenames|path|dir|directory|folder|url|uri|host|port|address|machines?|mlist)$"
    r"|^(memory|machine_list|config|(input|output)_model|model_(in|out)(put)?|forced_splits|save_binary|save_snapshot)$"
)
# LightGBM joins all its parameters into one text, so a value could bring in a parameter of its own.
_OUTSIDE_VALUE = re.compile(r"://|[\w\]]:\d+\s*(,|$)|\s\w+\s*=")
_BOOSTING_VALUE = re.compile(r"[\w:@.,+\-\[\]() ]*")
_RAW_TARGET_LOSS = re.compile("poisson|gamma|tweedie|squaredlogerror|reg:logistic|mape|percentage|entropy|xentlambda")
_TREES = ("sklearn.tree.", "sklearn.ensemble.", "lightgbm.", "xgboost.")
_CALIBRATED = ("sklearn.svm.", "sklearn.linear_model.RidgeClassifier", "sklearn.linear_model.Perceptron")
_CLASS_WEIGHTS = ("class_weight", "scale_pos_weight", "is_unbalance")
_MONOTONIC = ("monotonic_cst", "monotone_constraints")
_ROW_SHARES = ("subsample", "pos_bagging_fraction", "neg_bagging_fraction")
_CATEGORIES = ("categorical_features", "categorical_feature", "feature_types")
_BY_POSITION = (
    "interaction_cst", "interaction_constraints", "feature_weights", "feature_contri", "max_bin_by_feature",
    "cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled",
)  # fmt: skip


def checked(spec: ModelSpec, model: ModelSettings, labelled: LabelledData, key: str) -> ModelSpec:
    """Returns the spec with its parameters in the form that the estimator needs. It imports no estimator.

    Raises UserError for a parameter that would be ignored or misapplied, or would reach the network or the disk.
    `key` is the model's study key.
    """
    return _Checks(spec, model, labelled, key).spec() if spec.estimator else spec


def check_names(spec: ModelSpec, model: ModelSettings, key: str) -> None:
    """Raises UserError for a parameter that a built-in kind's estimator lacks. It imports that estimator if need be."""
    others = [name for name in (*model.params, *model.tune) if all(name != each.name for each in spec.traits.params)]
    if not others or not spec.estimator or spec.traits.is_custom or spec.estimator.partition(".")[0] in USUAL_NAMES:
        return
    try:
        known = {*signature(spec.estimator_class()).parameters, *(each.name for each in spec.traits.params)}
    except BadSettings as error:
        raise UserError(f"{error}.", f"{key}.kind") from error
    for name in others:
        if name not in known:
            raise _unknown(model, key, name, known)


def _refusal(model: ModelSettings, key: str, name: str, reason: str, *fixes: Fix) -> UserError:
    message = f"{model_title(model.name)}: ‘{name}’ {reason}"
    table = "tune" if name in model.tune else "params"
    return UserError(message, f"{key}.{table}.{name}", (*fixes, Fix(f"Remove {name}", _renaming(model, key, name))))


def _unknown(model: ModelSettings, key: str, name: str, known: Collection[str]) -> UserError:
    close = get_close_matches(name, known, 1)
    fixes = [Fix(f"Change to {other}", _renaming(model, key, name, other)) for other in close]
    hint = f" Did you mean ‘{close[0]}’?" if close else ""
    return _refusal(model, key, name, f"is not a parameter that this model can take.{hint}", *fixes)


def _renaming(model: ModelSettings, key: str, name: str, new: str = "") -> dict[str, object]:
    """The changes that give a parameter a new name or, with none, remove it."""
    return {
        f"{key}.{table}": {
            new if each == name else each: value for each, value in values.items() if new or each != name
        }
        for table, values in (("params", model.params), ("tune", model.tune))
    }


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = [*value, *value.values()]
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)


def _nested_names(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from value
        value = list(value.values())
    for item in value if isinstance(value, list | tuple) else ():
        yield from _nested_names(item)


class _Checks:
    def __init__(self, spec: ModelSpec, model: ModelSettings, labelled: LabelledData, key: str) -> None:
        self._spec, self._model, self._labelled, self._key = spec, model, labelled, key
        self._package = spec.estimator.partition(".")[0]
        self._written = {self._usual(name): name for name in (*model.params, *model.tune)}
        """How the user wrote each parameter, by its usual name."""

    def spec(self) -> ModelSpec:
        spec, model = self._spec, self._model
        for table in (model.params, model.tune):
            for name, value in table.items():
                self._check_name(name, value, table)
        own = self._as_needed({name: spec.params[name] for name in model.params})
        params = {name: value for name, value in spec.params.items() if name not in model.params} | own
        candidates = tuple(map(self._as_needed, spec.candidates))
        variants = [own | chosen for chosen in candidates or ({},)]
        # Trees need no common scale, so they can simply do without it.
        unscaled = spec.estimator.startswith(_TREES) and any(
            self._needs_raw_target(name, value) for given in variants for name, value in given.items()
        )
        for given in variants:
            for name, value in given.items():
                if value is not None:
                    self._check_value(name, value, given)
                    self._check_class_weights(name, value)
                    if spec.scale and not unscaled:
                        self._check_scale(name, value)
        if self._package == "lightgbm" and self._written.keys() & _ROW_SHARES:
            # LightGBM draws no rows unless it is also told how often to draw them.
            params.setdefault("subsample_freq", 1)
        if "force_row_wise" in self._written and "force_col_wise" not in self._written:
            params.pop("force_col_wise", None)
        return replace(spec, params=params, candidates=candidates, scale=spec.scale and not unscaled)

    def _usual(self, name: str) -> str:
        return usual_name(self._spec.estimator, name)

    def _refusal(self, name: str, reason: str, *fixes: Fix) -> UserError:
        return _refusal(self._model, self._key, self._written.get(name, name), reason, *fixes)

    def _check_name(self, name: str, value: Any, table: Collection[str]) -> None:
        known = USUAL_NAMES.get(self._package)
        if any(_OUTSIDE_NAME.search(each.lower()) for each in (name, *_nested_names(value))) or any(
            map(_OUTSIDE_VALUE.search, _texts(value))
        ):
            raise self._refusal(name, "could reach the network or the disk, which no model’s parameter may do.")
        if known is None:
            return
        if name not in known:
            raise _unknown(self._model, self._key, name, known)
        if twins := [other for other in table if other != name and known.get(other) == known[name]]:
            raise _refusal(self._model, self._key, name, f"is another name for ‘{twins[0]}’. Give only one of them.")
        if not isinstance(value, Mapping) and not all(map(_BOOSTING_VALUE.fullmatch, _texts(value))):
            raise self._refusal(name, "takes a number, a word or a list of them.")

    def _as_needed(self, values: Params) -> dict[str, Any]:
        return {
            self._usual(name): self._signs(name, value) if self._usual(name) in _MONOTONIC else value
            for name, value in values.items()
        }

    def _signs(self, name: str, value: Any) -> tuple[int, ...] | None:
        """A sign for each numeric feature, since those come first after encoding. `Fitted` adds the zeros after."""
        features, categories = self._labelled.feature_names, self._labelled.categories
        if value is None:
            return None
        if len(self._labelled.classes) > 2:
            raise self._refusal(name, "needs a number or two classes: more classes have no order to rise in.")
        if isinstance(value, str):
            value = [int(each) for each in re.findall(r"-?\d+", value)]
        if isinstance(value, Mapping):
            if unknown := [each for each in value if each not in features]:
                raise self._refusal(name, f"names {unknown[0]!r}, which is not a feature.")
            value = [value.get(each, 0) for each in features]
        if (
            not isinstance(value, list | tuple)
            or len(value) != len(features)
            or any(v not in (-1, 0, 1) for v in value)
        ):
            raise self._refusal(
                name, f"needs 1, 0 or -1 for each of the {counted(len(features), 'feature')}, in order or by name."
            )
        if unordered := [features[position] for position in categories if value[position]]:
            raise self._refusal(name, f"must be 0 for {unordered[0]!r}, whose categories have no order.")
        return tuple(int(sign) for position, sign in enumerate(value) if position not in categories)

    def _needs_raw_target(self, name: str, value: Any) -> bool:
        is_loss = name in ("criterion", "loss", "objective") and not self._labelled.classes
        return is_loss and bool(_RAW_TARGET_LOSS.search(str(value)))

    def _check_value(self, name: str, value: Any, given: Params) -> None:
        spec, boosts, reason = self._spec, self._package in USUAL_NAMES, ""
        if name == "C" and spec.estimator == LOGISTIC and spec.traits.regressor and "alpha" in given:
            reason = "and ‘alpha’ both set the penalty, so ‘alpha’ would be ignored. Give only one of them."
        elif name in ("C", "alpha") and spec.estimator == LOGISTIC and given.get("penalty", "") is None:
            reason = "would be ignored, since ‘penalty’ is none."
        elif name == "probability" and value and spec.balance:
            reason = "ignores the weights of balanced classes. Without it, Foldwise calibrates the probabilities."
        elif name in ("kernel", "metric") and value == "precomputed":
            reason = "cannot be precomputed: the model is given features, not the distances between rows."
        elif name == "cv" and self._package == "cubist":
            reason = "makes Cubist cross-validate instead of fitting a model. The study’s split does that."
        elif name == "early_stopping_rounds" and value and boosts:
            reason = "needs a validation set, which a fit is not given. Tune ‘n_estimators’ instead."
        elif name == "device" and value != "cpu" and boosts:
            reason = "must be cpu: each fit runs on one core, so that all machines give the same numbers."
        elif name in _ROW_SHARES and value != 1 and given.get("subsample_freq") == 0:
            reason = "does nothing while ‘subsample_freq’ is 0."
        elif name in _CATEGORIES and value not in ("from_dtype", "auto") and spec.estimator.startswith(_TREES):
            reason = "would be misapplied: Foldwise gives each category of a text feature a column of its own."
        elif name in _BY_POSITION and self._labelled.categories and value not in ("pairwise", "no_interactions"):
            reason = "counts features by position, and those move when each category gets a column of its own."
        if reason:
            raise self._refusal(name, reason)

    def _check_class_weights(self, name: str, value: Any) -> None:
        if name not in _CLASS_WEIGHTS or value in (False, 1 if name == "scale_pos_weight" else None):
            return
        changes = _renaming(self._model, self._key, self._written[name]) | {f"{self._key}.balance": True}
        balance = Fix("Balance classes instead", changes)
        if not self._labelled.classes:
            raise self._refusal(name, "weighs classes, and this target is a number.")
        if self._spec.balance:
            raise self._refusal(name, "would weigh the classes a second time, since they are balanced already.")
        if name == "scale_pos_weight" and len(self._labelled.classes) > 2:
            raise self._refusal(name, "is for two classes, and would be ignored.", balance)
        if name == "class_weight" and not isinstance(value, str):
            raise self._refusal(name, "cannot weigh classes by name, since each fit numbers them anew.", balance)
        if self._spec.estimator.startswith(_CALIBRATED):
            raise self._refusal(name, "would be undone when this model’s probabilities are calibrated.", balance)

    def _check_scale(self, name: str, value: Any) -> None:
        if name == "fit_intercept" and not value:
            reason = "cannot be false while the data is standardised, since centring puts an intercept back."
        elif self._needs_raw_target(name, value):
            reason = f"cannot be {value} while the target is standardised, since that makes some of it negative."
        elif (
            (name == "missing" and value == value)
            or (name in ("zero_as_missing", "reg_sqrt") and value)
            or (name == "base_score" and not self._labelled.classes)
        ):
            reason = "refers to the data’s own values, which standardising changes."
        else:
            return
        raise self._refusal(name, reason, Fix("Do not standardise", {f"{self._key}.scale": False}))
