"""The leaderboard: as numbers for files, and as text for the window, the report and the terminal."""

from dataclasses import replace

import numpy as np
import pandas as pd

from engine.core.number_text import format_p, share_text
from engine.scoring.evaluation import Evaluation
from engine.scoring.hurdles import least_gain
from engine.scoring.metrics import score_format
from engine.scoring.tables import fold_table, table_notes
from engine.scoring.verdict_words import TITLES, puzzles


def leaderboard(evaluation: Evaluation, metric: str) -> pd.DataFrame:
    """Models and baselines, best first. `mean`, `sd` and `worst` are the metric's, over folds.

    Baselines, and the models of an unfinished run, have no interval, p-value or verdict.
    """
    scores, judged = evaluation.scores, evaluation.verdict.models if evaluation.verdict else {}
    board = fold_table(scores, metric).loc[:, "model":"skipped"]
    board.insert(2, "metric", metric)
    verdicts = [judged.get(name) for name in board["model"]]
    return board.assign(
        skill=[scores.skill(name) for name in board["model"]],
        skill_low=[own.low if own else np.nan for own in verdicts],
        skill_high=[own.high if own else np.nan for own in verdicts],
        p_value=[own.p_value if own else np.nan for own in verdicts],
        verdict=[own.verdict if own else "" for own in verdicts],
        signal_p=[own.signal_p if own else np.nan for own in verdicts],
    )


def shown_leaderboard(evaluation: Evaluation, metric: str) -> pd.DataFrame:
    """The same for people: of `Scores.shown`, and with the p-value that decides each verdict."""
    judged = evaluation.verdict.models if evaluation.verdict else {}
    board = leaderboard(replace(evaluation, scores=evaluation.scores.shown), metric)
    return board.assign(p_value=[judged[name].deciding_p if name in judged else np.nan for name in board["model"]])


def leaderboard_notes(evaluation: Evaluation, metric: str) -> str:
    """What the metric means, then whatever in this run's leaderboard and fold table could puzzle a reader."""
    verdict = evaluation.verdict
    puzzling = puzzles(list(verdict.models.values()), least_gain(evaluation.results)) if verdict else ""
    return f"{table_notes(evaluation.scores.shown, metric)} {puzzling}".strip()


def leaderboard_text(evaluation: Evaluation, metric: str) -> pd.DataFrame:
    """The leaderboard's cells as people read them. Its columns are named by their headings, and its index by model."""
    scores, board, write = evaluation.scores, shown_leaderboard(evaluation, metric), score_format(metric)
    standing = dict.fromkeys(scores.baselines, "Baseline") | {scores.best_baseline: "Best baseline"}
    standing |= dict.fromkeys(scores.apart, "Failed")
    lines = [
        (
            line.model,
            standing.get(line.model) or TITLES.get(line.verdict, "Not finished"),
            share_text(line.skill),
            "" if np.isnan(line.skill_low) else f"{share_text(line.skill_low)} to {share_text(line.skill_high)}",
            write(line.mean) + f" ± {write(line.sd)}" * bool(np.isfinite(line.sd)),
            format_p(line.p_value),
        )
        for line in board.itertuples()
    ]
    headings = ["Model", "Verdict", "Skill", "90% interval", f"{scores.title(metric)}, fold mean ± sd", "p"]
    return pd.DataFrame(lines, index=board["model"], columns=headings)
