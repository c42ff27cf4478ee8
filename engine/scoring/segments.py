"""Breaking a model's test score down by any column, and finding the segments in which it does clearly worse."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from engine.core.arrays import Bools, Floats, Ints, ratio
from engine.core.findings import counted
from engine.core.number_text import share_text
from engine.data.table import Table
from engine.features.questions import question_of
from engine.scoring.curves import predicted_entries
from engine.scoring.hurdles import scaled_loss
from engine.scoring.scores import Scores
from engine.scoring.segmenting import BUILT_IN, SERIES, segment_columns, segments_of
from engine.scoring.significance import FEWEST_ROWS, LEVEL, holm, independent_stretches
from engine.scoring.verdict import judged_cells
from engine.study.titles import model_title

MOST_COLUMNS = 100
"""So many columns are searched for weak segments."""
COLUMNS = ["column", "segment", "rows", "actual", "predicted", "error_ratio", "skill", "low", "high", "p_value"]
_MOST_BLOCKS, _FEWEST_BLOCKS = 256, 4
_FEWEST_MEMBERS = 10
_MOST_NAMED = 3


class Breakdown:
    """One model's losses on its test rows. `table` is the data that the results came from. Nothing is refitted."""

    def __init__(self, scores: Scores, model: str, table: Table) -> None:
        results, tested = scores.results, scores.results.tested
        entries = predicted_entries(results, model, judged_cells(scores))
        self.model, self._table, self._rows = model, table, tested.row[entries]
        self.columns = segment_columns(table, results.study)
        self._two_classes, self._is_scaled = len(results.classes) == 2, scores.is_panel
        tests = np.bincount(self._rows)[self._rows]
        # A row that several folds test counts once.
        self._weights = 1 / tests if tests.max(initial=1) > 1 else None
        self._block = _blocks(scores, entries)
        own = scores.predictions(model)
        values = {"loss": scaled_loss(scores, model), "baseline": scaled_loss(scores, scores.best_baseline)}
        if self._two_classes:
            chance = own.class_probabilities[:, 1]
            foreseen = chance * (1 - chance) / scores.actuals.spread(scores.scale)
            values |= {"actual": tested.actual, "predicted": chance, "foreseen": foreseen}
        elif not results.classes:
            values |= {"actual": tested.actual, "predicted": own.predicted}
        self._values = {name: each[entries] / tests for name, each in values.items()}

    def by(self, *columns: str) -> pd.DataFrame:
        """Gives a line for each segment of these columns, with `COLUMNS`.

        `actual` and `predicted` are means. `error_ratio` is the mean loss over that of all other rows. `low` and `high`
        bound the skill's 90% interval. `p_value` tests for being worse, and is corrected for the number of lines.
        """
        if not (len(self._rows) and columns):
            return pd.DataFrame(columns=COLUMNS, dtype=float)
        lines = pd.concat([self._lines(column) for column in columns], ignore_index=True)
        return lines.assign(p_value=holm(lines["p_value"].to_numpy()))

    def everywhere(self) -> pd.DataFrame:
        """Gives `by` for the first `MOST_COLUMNS` columns together."""
        return self.by(*self.columns[:MOST_COLUMNS])

    def _lines(self, column: str) -> pd.DataFrame:
        codes, names, are_ranges = segments_of(self._table, column, self._rows)
        places = codes * _MOST_BLOCKS + self._block

        def sums(values: Floats | None) -> Floats:
            """Segments × blocks."""
            return np.bincount(places, values, len(names) * _MOST_BLOCKS).reshape(len(names), -1).astype(np.float64)

        rows, totals = sums(self._weights), {name: sums(values) for name, values in self._values.items()}
        size, loss, baseline = rows.sum(axis=1), totals["loss"], totals["baseline"]
        means = {name: ratio(totals[name].sum(axis=1), size) for name in ("actual", "predicted") if name in totals}
        blocks = np.count_nonzero(rows, axis=1)
        enough = (size.round() >= FEWEST_ROWS) & (blocks >= _FEWEST_BLOCKS)
        if self._two_classes:
            # With hardly a row of one class, the losses hide how much one more would change them.
            shares = np.array(list(means.values()))
            enough &= np.minimum(shares.max(axis=0), 1 - shares.min(axis=0)) * size >= _FEWEST_MEMBERS
        share, error = _Ratio(loss, baseline, rows), _Ratio(loss, rows, rows)
        freedom = np.where(enough, blocks - 1, np.nan)
        half = stdtrit(freedom, 1 - LEVEL) * np.linalg.norm(share.terms, axis=1)
        # Lower skill alone is usual where the baseline happens to be right, so it needs a second sign.
        signs = [_p_positive(share.value - 1, share.terms, freedom)]
        signs.append(_Ratio(loss, totals.get("foreseen", rows), rows).p_above_the_rest(freedom))
        if self._two_classes and not (are_ranges or self._is_scaled):
            rate = np.nan_to_num(means["actual"])[:, None]
            own_rate_loss = totals["actual"] * (1 - 2 * rate) + rate**2 * rows
            signs.append(_Ratio(loss, own_rate_loss, rows).p_above_the_rest(freedom))
        p_value = np.maximum(share.p_above_the_rest(freedom), np.minimum(len(signs) * np.fmin.reduce(signs), 1))
        skill = 1 - share.value
        lines: dict[str, object] = {"column": column, "segment": names, "rows": size.round().astype(np.int64)}
        lines |= {"error_ratio": ratio(error.value, error.of_the_rest().value), "skill": skill, "p_value": p_value}
        lines |= {"low": skill - half, "high": np.minimum(skill + half, 1)}
        return pd.DataFrame(lines).assign(**means).reindex(columns=COLUMNS)[size > 0]


class _Ratio:
    """For each segment, a ratio of two sums over blocks, and terms whose squares sum to its variance."""

    def __init__(self, top: Floats, bottom: Floats, rows: Floats) -> None:
        self._sums = top, bottom, rows
        whole, blocks = bottom.sum(axis=1), np.count_nonzero(rows > 1e-9, axis=1)
        self.value = ratio(top.sum(axis=1), whole)
        scale = ratio(np.sqrt(blocks / np.maximum(blocks - 1, 1)), whole)
        self.terms = (top - self.value[:, None] * bottom) * scale[:, None]

    def of_the_rest(self) -> _Ratio:
        return _Ratio(*(each.sum(axis=0) - each for each in self._sums))

    def p_above_the_rest(self, freedom: Floats) -> Floats:
        other = self.of_the_rest()
        return _p_positive(self.value - other.value, self.terms - other.terms, freedom)


def _p_positive(value: Floats, terms: Floats, freedom: Floats) -> Floats:
    return np.asarray(stdtr(freedom, -ratio(value.round(9), np.linalg.norm(terms, axis=1))))


def _blocks(scores: Scores, entries: Ints) -> Ints:
    """Sorts rows into blocks that are nearly independent: stretches of time in a series, else whole groups or rows."""
    results, tested = scores.results, scores.results.tested
    if question_of(results.study) == "cases":
        units, _ = pd.factorize((tested.row if tested.group is None else tested.group)[entries])
        return np.asarray(units % _MOST_BLOCKS)
    tick, times = pd.factorize(tested.time[entries], sort=True)
    blocks = min(independent_stretches(len(times), results.info.horizon_ticks), _MOST_BLOCKS)
    return np.asarray(tick * blocks // max(len(times), 1))


def is_worse(lines: pd.DataFrame) -> Bools:
    """Takes lines of a `Breakdown`, and marks those in which the model does clearly worse."""
    return np.asarray(lines["p_value"] <= LEVEL)


def weakest(lines: pd.DataFrame, most: int) -> pd.DataFrame:
    """Gives so many of the lines that could be tested: the clearly worse ones, then those of the lowest `high`."""
    lines = lines.assign(order=lines["p_value"].where(is_worse(lines), 1)).dropna(subset="p_value")
    return lines.sort_values(["order", "high"]).head(most).drop(columns="order")


def segment_names(lines: pd.DataFrame) -> Sequence[str]:
    """Gives each line's name with its column's, such as `region: North`. A series needs only its own."""
    columns = lines["column"].map(lambda name: name.strip("()").capitalize() if name in BUILT_IN else name)
    return [
        f"{column}: " * (key != SERIES) + str(segment)
        for key, column, segment in zip(lines["column"], columns, lines["segment"], strict=True)
    ]


def breakdown_sentence(model: str, lines: pd.DataFrame) -> str:
    """Names the segments in which the model does clearly worse, or says that there are none."""
    tested, worse = int(lines["p_value"].notna().sum()), weakest(lines, int(is_worse(lines).sum()))
    if not tested:
        return "There are too few test rows in these segments to compare them."
    allowing = f"allowing for the {counted(tested, 'segment')} compared"
    if worse.empty:
        return f"{model_title(model)} does not do clearly worse in any segment, {allowing}."
    named = [
        f"{name} (skill {share_text(skill)})" for name, skill in zip(segment_names(worse), worse["skill"], strict=True)
    ]
    more = f"; and {len(named) - _MOST_NAMED:,} more" * (len(named) > _MOST_NAMED)
    return f"{model_title(model)} does clearly worse in {'; '.join(named[:_MOST_NAMED])}{more}, {allowing}."
