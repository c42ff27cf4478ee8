"""From a table and a study to features and labels."""

import numpy as np

from engine.core.arrays import Bools, Floats, slices
from engine.core.findings import Fix, UserError
from engine.core.progress import Progress
from engine.data.table import Table
from engine.features.ahead import at_horizon, known_ahead
from engine.features.calculated import with_calculated
from engine.features.evaluate import evaluate
from engine.features.formula import Formula, crosses_symbols, levels_in, look_back
from engine.features.labelled import LabelledData
from engine.features.panel import ROWS_AT_ONCE
from engine.features.parser import categories_of, parse
from engine.features.repeats import first_of_their_kind
from engine.features.target_kinds import kind_of
from engine.features.targets import build_target
from engine.study.study import Study

MAX_VALUES = 2_000_000_000
"""Rows × features: 16 GB."""
IMPUTE = Fix("Fill missing features", {"preparation.impute": True})


def build_labelled(table: Table, study: Study, progress: Progress | None = None) -> LabelledData:
    """Works out a study's calculated columns, labels and features on a table. Raises UserError."""
    if len(table) * len(study.features) > MAX_VALUES:
        size = f"{len(table):,} rows × {len(study.features):,} features"
        raise UserError(f"{size} is past the limit of {MAX_VALUES:,} values.", "features")
    table = with_calculated(table, study, progress)
    delays = publication_delays(table, study)
    target = build_target(table, study.target, delays)
    is_level = kind_of(study.target).is_level and not target.classes
    formulas = [parse_feature(table, study, name, text) for name, text in study.features.items()]
    known_ahead(table, study)
    evaluated = evaluate(table, formulas, progress)
    usable = ~np.isnan(target.labels)
    if is_level and target.present is not None:
        usable &= ~np.isnan(target.present)
    own = parse(target.column, table, delays)
    # On top of smoothing, a missing value of the target itself only means no departure from that forecast.
    on_smoothing = study.preparation.on_smoothing and is_level
    optional = np.array([on_smoothing and levels_in(formula, own) is not None for formula in formulas], dtype=bool)
    if optional.any():
        optional &= ~np.isnan(evaluated.values).all(axis=0)
    if not study.imputes:
        usable &= _complete_rows(evaluated.values, ~optional)
    if study.preparation.drop_repeats:
        usable &= first_of_their_kind(table, evaluated.values, target.labels)
    if not usable.any():
        raise _nothing_usable(study, evaluated.values)
    categories = {position: categories_of(formula, table) for position, formula in enumerate(formulas)}
    return LabelledData(
        table=table,
        feature_names=tuple(study.features),
        features=evaluated.values,
        categories={position: names for position, names in categories.items() if names is not None},
        labels=target.labels,
        classes=target.classes,
        usable=usable,
        horizon=study.target.wait.span,
        label_end=target.label_end,
        look_backs=tuple(map(look_back, formulas)),
        crosses_symbols=kind_of(study.target).crosses_symbols or any(map(crosses_symbols, formulas)),
        present=target.present,
        is_level=is_level,
        target_column=target.column,
        formulas=tuple(formulas),
        undefined=evaluated.undefined,
        target_formula=own,
        optional_features=optional,
    )


def parse_feature(table: Table, study: Study, name: str, text: str) -> Formula:
    """Parses one feature's formula. Raises a UserError that names the feature and offers to remove it."""
    try:
        return at_horizon(parse(text, table, publication_delays(table, study)), table, study)
    except UserError as error:
        if error.key.startswith("preparation."):
            raise
        raise UserError(f"Feature {name!r}: {error}", f"features.{name}", (*error.fixes, removal(name))) from None


def publication_delays(table: Table, study: Study) -> dict[str, str]:
    """Gives the study's publication delays by the table's own column names. Raises UserError."""
    delays, key = study.preparation.delays, "preparation.delays"
    fixes = (Fix("Remove the delays", {key: None}),)
    if delays and not table.is_series:
        lack = (
            "a series, and these rows are separate cases"
            if table.dated_cases
            else "a time column, and this table has none"
        )
        raise UserError(f"`{key}` needs {lack}.", key, fixes)
    try:
        return {table.column_name(column, key): delay for column, delay in delays.items()}
    except UserError as error:
        raise UserError(str(error), key, fixes) from None


def removal(*features: str) -> Fix:
    """Gives the fix that removes these features."""
    label = f"Remove {features[0]}" if len(features) == 1 else f"Remove these {len(features)} features"
    return Fix(label, {f"features.{name}": None for name in features})


def _complete_rows(features: Floats, needed: Bools) -> Bools:
    return np.concatenate(
        [~np.isnan(features[rows]).any(axis=1, where=needed) for rows in slices(len(features), ROWS_AT_ONCE)]
    )


def _nothing_usable(study: Study, features: Floats) -> UserError:
    if not study.features:
        return UserError(f"No row has both a present and a later value of {study.target.column!r}.", "target.horizon")
    known = (~np.isnan(features)).sum(axis=0)
    name = list(study.features)[known.argmin()]
    if known.min():
        message = f"No row has its outcome and every feature. The sparsest, {name!r}, is known in {known.min():,}."
        return UserError(message, f"features.{name}", (removal(name), IMPUTE))
    return UserError(
        f"Feature {name!r} has no value in any of the {len(features):,} rows: its column is empty, there are too few "
        "rows for its length, or no row lies exactly that long before another.",
        f"features.{name}",
        (removal(name),),
    )
