"""Two experiments that rerun a study's models: what a leaky split would claim, and what they find in noise.

Neither touches the holdout, and neither counts as a variant tried.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from engine.core.arrays import Bools, Floats
from engine.core.fields import to_moment
from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.data.roles import bar_columns
from engine.data.table import Table, column_values
from engine.features.build import build_labelled
from engine.features.labelled import LabelledData, settled
from engine.run.runner import RunOptions, run_study
from engine.scoring.scores import score
from engine.scoring.verdict import judge
from engine.splits.planner import make_plan
from engine.splits.prepared import PreparedStudy
from engine.splits.presets import WALK_FORWARD
from engine.study.study import Study
from engine.study.titles import model_words

_WIDEST_WALK = 2.0
"""In logs. Steps of a noisy series would otherwise add up to absurd prices."""


@dataclass(frozen=True)
class Experiment:
    title: str
    skills: dict[str, dict[str, float]]
    """By set-up, then by model."""
    conclusion: str


def compare_with_leaky_splits(
    prepared: PreparedStudy, options: RunOptions | None = None, progress: Progress | None = None
) -> Experiment:
    """Returns the models' skills under a shuffled split, and under the study's split without and with its purge."""
    if prepared.table.time is None:
        raise UserError("A plain table has no order in time, so shuffling it leaks nothing.")
    study, kept = prepared.study, {key: getattr(prepared.study.split, key) for key in ("clock", "min_train_rows")}
    if study.split.shuffles(timed=True):
        study = study.changed({"split": WALK_FORWARD | kept})
    shuffled: dict[str, object] = {"split": {"strategy": "kfold", "shuffle": True} | kept}
    if study.split.own_holdout(1) is not None:
        shuffled["holdout"] = {"start": to_moment(prepared.table.times[prepared.plan.holdout_rows].min())}
    splits: dict[str, dict[str, object]] = {
        "Shuffled": shuffled,
        "Unpurged": {"split.purge": False},
        "Honest": {"split.purge": True},
    }
    variants = {name: _planned(study.changed(changes), prepared.labelled) for name, changes in splits.items()}
    skills = {name: skill for name, (skill, _) in _run_all(variants, options, progress).items()}
    gains = {model: skills["Shuffled"].get(model, np.nan) - skill for model, skill in skills["Honest"].items()}
    model = max(gains, key=lambda name: np.nan_to_num(gains[name], nan=-np.inf), default=None)
    if model is None or not gains[model] > 0.005:
        conclusion = "Shuffling would flatter none of these models by more than half a point of skill."
    else:
        best, unpurged, honest = (skills[name].get(model, np.nan) for name in splits)
        conclusion = (
            f"A shuffled split would show {model_words(model)} with a skill of {best:.1%}, "
            f"and an unpurged one {unpurged:.1%}. "
            f"Its honest skill is {honest:.1%}."
        )
    return Experiment("Comparison with leaky splits", skills, conclusion)


def no_signal_control(
    prepared: PreparedStudy, options: RunOptions | None = None, progress: Progress | None = None
) -> Experiment:
    """Returns the models' skills on the study's data, and on a copy whose signal is destroyed."""
    runs = _run_all({"Your data": prepared, "No signal": without_signal(prepared)}, options, progress)
    winners = runs["No signal"][1]
    if winners:
        conclusion = (
            f"{', '.join(map(repr, winners))} beat the baselines on data with nothing to find. Chance does that in at "
            "most one control in 20, so suspect the split."
        )
    else:
        conclusion = "On data with nothing to find, no model beats the baselines, as it should be."
    return Experiment("No-signal control", {name: skills for name, (skills, _) in runs.items()}, conclusion)


def without_signal(prepared: PreparedStudy) -> PreparedStudy:
    """Returns the study on data whose signal is destroyed, and whose labels overlap as before."""
    study, labelled, table = prepared.study, prepared.labelled, prepared.table
    visible, random = prepared.visible, np.random.default_rng(study.seed)
    if labelled.present is not None:
        redrawn = _as_random_walk(table, labelled.target_column, visible, random.random(len(table.clock)))
        return _planned(study, build_labelled(redrawn, study))
    labels, movable = labelled.labels.copy(), settled(table, labelled.label_end, visible) & labelled.usable
    share = random.uniform(1 / 3, 2 / 3)
    for start, stop in pairwise(table.bounds):
        rows = start + np.flatnonzero(movable[start:stop])
        own = labels[rows]
        labels[rows] = random.permutation(own) if not table.is_series else np.roll(own, int(len(rows) * share))
    return replace(prepared, labelled=replace(labelled, labels=labels))


def _as_random_walk(table: Table, column: str, visible: Bools, draws: Floats) -> Table:
    """Each symbol's column, rebuilt from its own visible steps in random order. Symbols share each time's draw."""
    values = column_values(table, column)
    in_logs = not (values[visible] <= 0).any()
    walk, draw_of_row = np.full(len(table), np.nan), draws[np.searchsorted(table.clock, table.times)]
    for start, stop in pairwise(table.bounds):
        rows = start + np.flatnonzero(visible[start:stop] & ~np.isnan(values[start:stop]))
        if len(rows) > 1:
            levels = np.log(values[rows]) if in_logs else values[rows]
            steps = np.diff(levels)[(draw_of_row[rows[1:]] * (len(rows) - 1)).astype(np.int64)]
            if in_logs:
                steps /= max(1, np.sqrt(steps @ steps) / _WIDEST_WALK)
            levels = levels[0] + np.r_[0, np.cumsum(steps)]
            walk[rows] = np.exp(levels) if in_logs else levels
    frame = table.frame.copy(deep=False)
    for name in bar_columns(table).values() if in_logs else ():
        frame[name] = column_values(table, name) * walk / values
    frame[column] = walk
    # A calculated target is now the walk itself, and no longer its formula.
    return replace(
        table, frame=frame, calculated={name: text for name, text in table.calculated.items() if name != column}
    )


def _planned(study: Study, labelled: LabelledData) -> PreparedStudy:
    return PreparedStudy(study, labelled, make_plan(labelled, study))


def _run_all(
    variants: dict[str, PreparedStudy], options: RunOptions | None, progress: Progress | None
) -> dict[str, tuple[dict[str, float], list[str]]]:
    """For each set-up, its models' skills, and the models that its test alone would call winners."""
    progress, found = progress or Progress(), {}
    for position, (name, prepared) in enumerate(variants.items()):
        results = replace(run_study(prepared, options, progress.part(position, len(variants), name)), findings=())
        progress.check()
        scores = score(results)
        winners = [model.name for model in judge(results, scores).models.values() if model.verdict == "beats_baseline"]
        found[name] = ({model: scores.skill(model) for model in scores.ranked}, winners)
    return found
