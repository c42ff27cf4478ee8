"""Whether the pick still does what validation promised, on the rows that arrived after the holdout was opened.

The band around its skill is an asymptotic confidence sequence with a Gaussian mixture boundary.
It holds at all times at once, so looking again adds no false alarms.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Floats, Ints, ratio, spread_over
from engine.core.findings import counted
from engine.core.lengths import time_text
from engine.core.number_text import share_text
from engine.results.results import Results
from engine.scoring.evaluation import Evaluation
from engine.scoring.hurdles import scaled_loss
from engine.scoring.picks import as_contender
from engine.scoring.scores import Scores, score
from engine.scoring.significance import LEVEL, ROUNDING, cosine_estimate
from engine.scoring.verdict import judged_cells
from engine.study.titles import model_words

Standing = Literal["in_line", "too_early", "worse"]
STANDINGS = {
    "in_line": "In line with validation",
    "too_early": "Too early to tell",
    "worse": "Worse than in validation",
}
_FEWEST = 3
_TOLERATED = 0.1
"""The fall in skill that must be ruled out, for a pick that had no sure skill to lose."""


@dataclass(frozen=True, eq=False)
class TrackRecord:
    pick: str
    standing: Standing
    headline: str
    detail: str
    expected: float
    """The skill in validation."""
    times: Ints
    """Of each live observation; in a plain table, its row number."""
    time_unit: str
    skill: Floats
    low: Floats
    high: Floats
    """The skill on the live rows up to each of `times`, and its band."""


@dataclass(frozen=True, eq=False)
class Losses:
    """The pick's and a baseline's loss in each observation, in order: at each time, or in each group or row."""

    pick: Floats
    baseline: Floats
    horizon: int = 1


def sequential_test(validation: Losses, live: Losses) -> tuple[Standing, float, Floats, Floats]:
    """Gives the standing, validation's skill, and after each live observation the skill and its band's half-width."""
    share = validation.pick.sum() / validation.baseline.sum()
    before, excess = (each.pick - share * each.baseline for each in (validation, live))
    usual = cosine_estimate(before, validation.horizon)
    long_run = max(usual.error**2 * len(before), before.var())
    doubt = usual.quantile(1 - LEVEL) * np.sqrt(long_run / len(before)) / validation.baseline.mean()
    count = np.arange(1, len(excess) + 1)
    size = live.baseline.cumsum() / count
    own = np.maximum(np.square(excess).cumsum() - np.square(excess.cumsum()) / count, 0) / np.maximum(count - 1, 1)
    # A few observations may agree by chance, so their variance counts as no less than validation's.
    variance = np.maximum(own * (long_run / before.var() if before.var() else 1), long_run)
    tuned = 1 + 8 * count / np.clip(len(before) / 10, 10, 1000)
    boundary = np.sqrt(tuned / (tuned - 1) * np.log(tuned / (2 * LEVEL) ** 2) / count)
    skill, reach = 1 - ratio(live.pick.cumsum() / count, size), ratio(np.sqrt(variance) * boundary, size)
    reach[: _FEWEST - 1] = np.nan
    expected = 1 - share
    standing: Standing = "too_early"
    if expected - skill[-1] > np.hypot(reach[-1], doubt) + ROUNDING:
        standing = "worse"
    elif skill[-1] - reach[-1] > expected - (expected / 2 if expected > doubt else _TOLERATED):
        standing = "in_line"
    return standing, float(expected), skill, reach


def track_record(evaluation: Evaluation, holdout: Results) -> TrackRecord | None:
    """Tests the pick's live skill against its skill in validation. Gives None until a live row can be scored."""
    if holdout.live is None:
        return None
    pick, plan = holdout.info.pick, holdout.live.plan
    # The shortest horizon's outcomes come soonest, and a mix of horizons would change from look to look.
    before, since = (score(as_contender(run.at_horizon(0), pick)) for run in (evaluation.results, holdout.live))
    baseline = before.best_baseline if before.best_baseline in since.names else since.best_baseline
    # In a plain table the folds take in the new rows too.
    old = ~np.isin(before.results.tested.row_number, holdout.live.tested.row_number) | plan.timed
    (validation, _, _), (live, times, rows) = _losses(before, pick, baseline, old), _losses(since, pick, baseline, True)
    if not rows or len(validation.pick) < _FEWEST or not validation.baseline.any():
        return None
    if baseline == pick:
        validation, live = (_against(each, validation.pick.mean()) for each in (validation, live))
    standing, expected, skill, reach = sequential_test(validation, live)
    span = f", from {time_text(times[0], plan.time_unit)} to {time_text(times[-1], plan.time_unit)}" * plan.timed
    span += ", at the shortest horizon" * bool(evaluation.results.horizons)
    rival = "its own error in validation" if baseline == pick else model_words(baseline)
    low, high = skill - reach, np.minimum(skill + reach, 1)
    band = f" (between {share_text(low[-1])} and {share_text(high[-1])})" if np.isfinite(low[-1]) else ""
    headline = f"{STANDINGS[standing]}."
    detail = (
        f"On {counted(rows, 'live row')}{span}, {model_words(pick)} has a skill of "
        f"{share_text(skill[-1])}{band} against {rival}. "
        f"Validation led one to expect {share_text(expected)}. {_ADVICE[standing]}"
    )
    return TrackRecord(pick, standing, headline, detail, expected, times, plan.time_unit, skill, low, high)


_ADVICE = {
    "in_line": "A large fall is ruled out.",
    "too_early": "More rows are needed to show a fall or to rule one out. Looking again costs nothing.",
    "worse": "That is a larger fall than chance explains: the data has changed, or the pick was lucky.",
}


def _losses(scores: Scores, pick: str, baseline: str, wanted: Bools | bool) -> tuple[Losses, Ints, int]:
    """Also gives each observation's time, and the number of rows. A row that several folds test counts once."""
    results, tested = scores.results, scores.results.tested
    kept = spread_over(judged_cells(scores) & scores.counted_cells(pick), tested.bounds) & wanted
    lines = pd.DataFrame({name: scaled_loss(scores, name)[kept] for name in {pick, baseline}})
    by_row = lines.groupby(tested.row[kept]).mean()
    first = np.flatnonzero(kept)[np.unique(tested.row[kept], return_index=True)[1]]
    times = tested.time[first]
    if tested.group is not None and not results.plan.timed:
        times = pd.Series(times).groupby(tested.group[first]).transform("max").to_numpy()
    sums = by_row.groupby(times).sum()
    sums *= len(sums) / max(len(by_row), 1)
    losses = Losses(sums[pick].to_numpy(), sums[baseline].to_numpy(), results.info.horizon_ticks)
    return losses, sums.index.to_numpy(), len(by_row)


def _against(losses: Losses, usual: float) -> Losses:
    return Losses(losses.pick, np.full(len(losses.pick), usual), losses.horizon)
