"""Which rows the final model forecasts, how wide its intervals are, and how its forecasts are described."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.core.arrays import Bools, Floats, Ints, expand, last_where, ratio, reduce_groups
from engine.core.findings import Finding, counted
from engine.core.lengths import DAY, LONGEST_CLOSURE, time_text
from engine.features.labelled import LabelledData
from engine.features.questions import question_of, series_words
from engine.models.intervals import COVERAGE
from engine.results.results import Results, Status
from engine.scoring.decisions import Rule
from engine.scoring.evaluation import Evaluation
from engine.scoring.verdict_words import EXPLANATIONS, TITLES
from engine.study.study import Study
from engine.study.titles import model_title, model_words

_ERRORS_PER_TAIL = round(2 / (1 - COVERAGE))


@dataclass(frozen=True, eq=False)
class Forecasts:
    """The final model's answers for some rows of `labelled`. A row that has none has a note that says why."""

    labelled: LabelledData
    rows: Ints
    """-1 for a line of a scored file that is no row."""
    horizon: NDArray[np.int16]
    """Positions among the study's horizons."""
    target_time: Ints
    predicted: Floats
    notes: pd.Categorical
    probabilities: Floats | None = None
    interval: Floats | None = None
    """Rows × 2, for numbers."""
    rule: Rule | None = None

    @staticmethod
    def joined(by_horizon: Sequence["Forecasts"]) -> "Forecasts":
        """Takes each horizon's forecasts of the same rows, and gives them row by row."""
        first, count = by_horizon[0], len(by_horizon)

        def woven(name: str) -> Any:
            parts = [getattr(each, name) for each in by_horizon]
            return None if parts[0] is None else np.stack(parts, axis=1).reshape(-1, *parts[0].shape[1:])

        arrays = {name: woven(name) for name in ("rows", "target_time", "predicted", "probabilities", "interval")}
        horizon = np.tile(np.arange(count, dtype=np.int16), len(first.rows))
        return replace(first, horizon=horizon, notes=pd.Categorical(woven("notes")), **arrays)

    def noting(self, flagged: Bools, note: str) -> "Forecasts":
        """Gives a copy in which the flagged rows have this note."""
        codes = np.where(flagged, len(self.notes.categories), self.notes.codes.astype(np.int64))
        return replace(self, notes=pd.Categorical.from_codes(codes, [*self.notes.categories, note]))

    def taken(self, places: Ints) -> "Forecasts":
        """Gives the forecasts at these places, with an empty one for -1."""

        def take(values: Floats) -> Floats:
            taken = values[places]
            taken[places < 0] = np.nan
            return taken

        return replace(
            self,
            rows=np.where(places < 0, -1, self.rows[places]),
            horizon=self.horizon[places],
            target_time=self.target_time[places],
            predicted=take(self.predicted),
            notes=self.notes.take(places),
            probabilities=None if self.probabilities is None else take(self.probabilities),
            interval=None if self.interval is None else take(self.interval),
        )


def latest_rows(labelled: LabelledData) -> Ints:
    """Gives each series' rows after its last label, or else its last row; in other tables, the rows with no label."""
    table, unlabelled = labelled.table, np.isnan(labelled.labels)
    if not table.is_series:
        return np.flatnonzero(unlabelled)
    first, stop = table.bounds[:-1], table.bounds[1:]
    last_label = reduce_groups(np.maximum, np.where(unlabelled, -1.0, np.arange(len(table))), table.bounds)
    return expand(np.clip(last_label.astype(np.int64) + 1, first, stop - 1), stop)


def origin_rows(labelled: LabelledData) -> Ints:
    """Gives each series' last row with a known value of the target column, or else its last row."""
    table = labelled.table
    if labelled.present is None:
        return table.bounds[1:] - 1
    known = last_where(~np.isnan(labelled.present))[table.bounds[1:] - 1]
    return np.where(known >= table.bounds[:-1], known, table.bounds[1:] - 1)


def intervals(
    results: Results, model: str, labelled: LabelledData, rows: Ints, predicted: Floats
) -> tuple[Floats, Floats]:
    """Gives each forecast's lower and upper bound, from its symbol's out-of-fold errors, or NaN if they are too few.

    A positive level's errors count as shares of the value at the time, since they grow with it.
    """
    tested, result, table = results.tested, results.model(model), labelled.table
    bounds = tested.bounds[:: results.plan.folds]
    row_bounds = np.searchsorted(rows, table.bounds)
    lower, upper = np.full((2, len(rows)), np.nan)
    for symbol in np.flatnonzero(np.diff(row_bounds)[: len(results.plan.symbols)]):
        entries = np.arange(bounds[symbol], bounds[symbol + 1])
        entries = entries[result.status[tested.cell[entries]] == Status.OK]
        if not (rank := (len(np.unique(tested.row[entries])) + 1) // _ERRORS_PER_TAIL):
            continue
        own = slice(row_bounds[symbol], row_bounds[symbol + 1])
        errors, size = tested.actual[entries] - result.predicted[entries], np.ones(own.stop - own.start)
        if labelled.is_level and labelled.present is not None and (tested.reference_value[entries] > 0).all():
            present = labelled.present[rows[own]]
            if not (present <= 0).any():
                errors, size = errors / tested.reference_value[entries], present
        # A row that several folds tested has several errors, and counts once towards the rank.
        rank = rank * len(errors) // len(np.unique(tested.row[entries]))
        errors.sort()
        lower[own], upper[own] = (predicted[own] + size * errors[at] for at in (rank - 1, -rank))
    return lower, upper


def ranks(forecasts: Forecasts) -> Ints:
    """Ranks each symbol's forecast from its last row, from 1 for a horizon's largest expected rise.

    Other rows get 0, and so does a symbol whose rows have stopped, so that its forecast is for a time that has passed.
    """
    rows, table = forecasts.rows, forecasts.labelled.table
    rise = expected_rise(forecasts)
    made, now = table.times[rows], table.times[rows].max(initial=table.clock[0])
    current = (made >= now - LONGEST_CLOSURE * (table.spacing <= DAY)) | (forecasts.target_time > now)
    ranked = pd.Series(np.where(current & _is_last(forecasts), rise, np.nan)).groupby(forecasts.horizon)
    return np.asarray(ranked.rank("first", ascending=False).fillna(0), dtype=np.int64)


def _is_last(forecasts: Forecasts) -> Bools:
    rows = pd.Series(forecasts.rows)
    return np.asarray(rows == rows.groupby(forecasts.labelled.table.symbol_of_row[forecasts.rows]).transform("max"))


def expected_rise(forecasts: Forecasts) -> Floats:
    """Gives what symbols are ranked by: the probability of the last class, a level's change, or else the forecast."""
    labelled = forecasts.labelled
    if forecasts.probabilities is not None:
        return forecasts.probabilities[:, labelled.classes.index("up") if "up" in labelled.classes else -1]
    if labelled.is_level and labelled.present is not None:
        present = labelled.present[forecasts.rows]
        return ratio(forecasts.predicted - present, np.abs(present))
    return forecasts.predicted


def describe_forecasts(evaluation: Evaluation | None, model: str, forecasts: Forecasts) -> str:
    """Gives a paragraph on the forecasts, their caveats and the model's verdict in validation."""
    made = int(np.count_nonzero(~np.isnan(forecasts.predicted)))
    noun = "value" if forecasts.horizon.any() else "row"
    sentences = [f"{model_title(model)} was fitted on all labelled rows, and forecasts {counted(made, noun)}."]
    if not len(forecasts.rows):
        sentences.append("Every row has its outcome: score a file of new rows instead.")
    if evaluation and (needed := future_needed(evaluation.results.study, forecasts)):
        sentences.append(needed)
    return " ".join([*sentences, *caveats(forecasts), *([trust_in(evaluation, model).message] if evaluation else [])])


def future_needed(study: Study, forecasts: Forecasts) -> str:
    """Says what to add to the data if nothing can be forecast without the columns that are known ahead, else ""."""
    ahead = study.preparation.known_ahead
    if not (ahead and len(forecasts.rows) and np.isnan(forecasts.predicted).all()):
        return ""
    columns = repr(ahead[0]) + f" and {counted(len(ahead) - 1, 'more column')}" * (len(ahead) > 1)
    last = time_text(forecasts.target_time.max(), forecasts.labelled.table.time_unit)
    return (
        f"The model needs what is known ahead: {columns}. Add rows up to {last} to the data, with those values and "
        f"no {forecasts.labelled.target_column!r}."
    )


def caveats(forecasts: Forecasts) -> list[str]:
    """Gives sentences on the intervals, the decision rule and the commonest notes."""
    sentences = []
    if forecasts.interval is not None and np.isfinite(forecasts.interval).any():
        sentences.append(f"An interval should hold the outcome {COVERAGE:.0%} of the time.")
    if rule := forecasts.rule:
        sentences.append(f"The decision is {rule.positive} where its probability is above {rule.threshold:.3g}.")
    counts = forecasts.notes.value_counts().drop("", errors="ignore").nlargest(3)
    return sentences + [f"For {counted(count, 'row')}, {note}." for note, count in counts.items() if count]


def trust_in(evaluation: Evaluation, model: str) -> Finding:
    """Says how a model or a baseline did in validation. It is a warning unless that supports using it."""
    if evaluation.verdict and (own := evaluation.verdict.models.get(model)):
        sound = own.verdict == "beats_baseline"
        message = f"Its verdict in validation: {TITLES[own.verdict].lower()}. {EXPLANATIONS[own.verdict]}"
    else:
        best = evaluation.scores.best_baseline
        sound = model == best
        message = (
            "It was the best baseline in validation."
            if sound
            else f"In validation, {model_words(best)} was a better baseline."
        )
    return Finding("final_model", "info" if sound else "warning", message)


def newest_first(forecasts: Forecasts) -> Forecasts:
    """Keeps the forecast from each symbol's last row, by horizon and rank."""
    rank, last = ranks(forecasts), np.flatnonzero(_is_last(forecasts))
    stopped = (rank == 0) & ~np.isnan(forecasts.predicted)
    noted = forecasts.noting(stopped, "its data has stopped, so this time has passed")
    return noted.taken(last[np.lexsort((rank[last], rank[last] == 0, forecasts.horizon[last]))])


def headline(study: Study, forecasts: Forecasts) -> str:
    """Says in a sentence what is forecast, and for when."""
    labelled, table, made = forecasts.labelled, forecasts.labelled.table, forecasts.rows[~np.isnan(forecasts.predicted)]
    if not table.is_series or not len(made):
        return f"{counted(len(made), 'row')} with no outcome yet {'has' if len(made) == 1 else 'have'} a prediction."
    ahead, now = forecasts.target_time[~np.isnan(forecasts.predicted)], table.times[made].max()
    coming = ahead[ahead > now] if ahead.max() > now else ahead
    first, last = (time_text(time, table.time_unit) for time in (coming.min(), coming.max()))
    among = f", for {series_words(study, len(np.unique(table.symbol_of_row[made])))}" * (len(table.symbols) > 1)
    if question_of(study) == "price":
        return f"Predictions from {time_text(now, table.time_unit)} to {last}{among}."
    when = f"on {last}" if first == last else f"from {first} to {last}"
    return f"The forecast of {labelled.target_column} {when}{among}."
