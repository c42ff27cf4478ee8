"""The engine's tables of scores, with the titles, explanations and shading that the window gives them."""

from dataclasses import replace
from functools import partial
from textwrap import fill

import numpy as np
import pandas as pd

from engine.core.number_text import format_p
from engine.features.questions import QUESTION_WORDS, question_of
from engine.results.results import Status
from engine.scoring import tables, verdict_words
from engine.scoring.evaluation import Evaluation
from engine.scoring.gains import gains, goodness, reach
from engine.scoring.leaderboard import leaderboard_text, shown_leaderboard
from engine.scoring.metrics import METRICS, score_format
from engine.scoring.scores import Scores
from engine.scoring.significance import LEVEL
from engine.splits.plan import Plan
from engine.study.catalogue import BASELINES
from engine.study.titles import model_title
from gui.pages.results.score_table import Sheet
from gui.tables.model import ColumnStyle

P_VALUE = ColumnStyle(
    "p",
    "How likely luck alone would give a gain this large or, for a model that is worse, such a loss. It is corrected "
    "for the number of tries. Below 0.05 counts.",
    "low",
    format=format_p,
)
_COUNTS = {
    "undefined": "Fits whose score is undefined. They are left out of the mean, never counted as 0.",
    "failed": "Fits that failed. The Fits view, under Evidence, gives the reasons.",
    "skipped": "Fits that were skipped, such as for too few rows. The Fits view, under Evidence, gives the reasons.",
}
_POOLED = "It is taken over all test rows at once, so it can differ from the mean over folds."
_LETTERS_IN_A_LINE = 14
_FOLDS_SEEN_AT_ONCE = 6
_VERDICT_SHADES = {"beats_baseline": 0.7, "leaky": -0.7}
_MEAN = "The mean over folds ± their sample deviation."


def score_column(metric: str, title: str = "", tip: str = "") -> ColumnStyle:
    own = METRICS[metric]
    return ColumnStyle(
        title or own.title,
        tip or own.explanation,
        "high" if own.higher_is_better else "low",
        format=score_format(metric),
    )


def verdict_column(frame: pd.DataFrame) -> ColumnStyle:
    calls = frame["verdict"].array
    return ColumnStyle(
        "Verdict",
        "Whether the model beats every baseline by more than luck would explain.",
        shade=frame["verdict"].map(_VERDICT_SHADES).to_numpy(dtype=np.float64),
        format=lambda call: verdict_words.TITLES.get(call, ""),
        cell_tip=lambda row: verdict_words.EXPLANATIONS.get(calls[row], ""),
    )


def leaderboard_sheet(evaluation: Evaluation, metric: str) -> Sheet:
    board, text = shown_leaderboard(evaluation, metric), leaderboard_text(evaluation, metric)
    board.loc[board["model"].isin(evaluation.scores.apart), "verdict"] = ""
    columns = {
        "model": model_column(board["model"]),
        "mean": _mean_column(board, metric, evaluation.scores.title(metric), hidden=metric == "skill"),
        "sd": ColumnStyle("Deviation", _MEAN, "low", hidden=True),
        "skill": score_column("skill", tip=f"{METRICS['skill'].explanation} {_POOLED}"),
        "skill_low": ColumnStyle(
            "90% interval",
            "The range of skills that the data supports. If it includes 0, the model may have none.",
            "high",
            cell_text=text["90% interval"].tolist().__getitem__,
        ),
        "skill_high": ColumnStyle("Interval’s top", best="high", format=score_format("skill"), hidden=True),
        "p_value": P_VALUE,
        "signal_p": ColumnStyle(
            "Signal p",
            "Below 0.05, the model holds information that the baselines lack, even if its error is not yet lower.",
            "low",
            format=format_p,
            hidden=not (board["signal_p"] <= LEVEL).any() or (board["p_value"] <= LEVEL).any(),
        ),
        "verdict": replace(verdict_column(board), cell_text=text["Verdict"].tolist().__getitem__),
    }
    order = ["model", "verdict", "mean", "sd", "skill", "skill_low", "skill_high", "p_value", "signal_p"]
    return Sheet(board[order], columns)


def fold_sheet(scores: Scores, metric: str, symbol: int | None, every_symbol: bool) -> Sheet:
    results, plan = scores.results, scores.results.plan
    frame = tables.symbol_fold_table(scores, metric) if every_symbol else tables.fold_table(scores, metric, symbol)
    folds = {tables.fold_column(fold): int(fold) for fold in tables.shown_folds(plan)}
    values, names = frame[list(folds)].to_numpy(), frame["model"].array
    baseline = np.repeat(values[names == scores.best_baseline], len(scores.names), axis=0)
    gained = gains(metric, values, baseline)
    shades = goodness(gained, reach(gained[~frame["is_baseline"].to_numpy()]))
    write = score_format(metric)

    def trouble(fold: int, row: int) -> tuple[str, str]:
        chosen = row // len(scores.names) if every_symbol else symbol
        symbols = np.arange(len(plan.symbols)) if chosen is None else np.array([chosen])
        return tables.trouble(results, results.model(names[row]), symbols * plan.folds + fold)

    def text(at: int, fold: int, row: int) -> str:
        return write(values[row, at]) if np.isfinite(values[row, at]) else trouble(fold, row)[0] or "undefined"

    columns = {
        "symbol": series_column(scores),
        "model": model_column(frame["model"]),
        "mean": _mean_column(frame, metric, "Mean"),
        "sd": ColumnStyle("Deviation", _MEAN, "low", hidden=True),
        "worst": replace(
            score_column(metric, "Worst", "The score in the model’s worst fold."),
            hidden=len(folds) <= _FOLDS_SEEN_AT_ONCE,
        ),
        **{
            name: ColumnStyle(name.capitalize(), tip, "low", hidden=name == "skipped" or not frame[name].any())
            for name, tip in _COUNTS.items()
        },
    }
    for at, (name, fold) in enumerate(folds.items()):
        later = bool(plan.trains_on_later_rows[fold])
        columns[name] = ColumnStyle(
            _fold_heading(plan, fold, results.study.split.strategy == "periods", "*" * later),
            f"Fold {fold + 1}: {plan.fold_labels[fold]}" + "\nIt trains on rows later than its test." * later,
            columns["worst"].best,
            shades[:, at],
            cell_text=partial(text, at, fold),
            cell_tip=partial(lambda fold, row: trouble(fold, row)[1], fold),
        )
    # A few folds all fit if they come first. Of many, the summary is what one can take in.
    summary = ["mean", "sd", "worst"]
    figures = [*folds, *summary] if len(folds) <= _FOLDS_SEEN_AT_ONCE else [*summary, *folds]
    order = [*["symbol"] * every_symbol, "model", *figures, *_COUNTS]
    return Sheet(frame[order], columns, folds=folds)


def _fold_heading(plan: Plan, fold: int, named: bool, mark: str) -> str:
    """A stress period's name, or the fold's number over the start of its test."""
    if named:
        return fill(plan.fold_labels[fold], _LETTERS_IN_A_LINE, max_lines=2, placeholder="…") + mark
    first = plan.fold_labels[fold].partition(" to ")[0]
    return f"Fold {fold + 1}{mark}" + f"\n{first}" * (first[0].isdigit() and len(first) < _LETTERS_IN_A_LINE)


def symbol_sheet(scores: Scores, metric: str) -> Sheet:
    table = tables.symbol_table(scores, metric)
    values = table.to_numpy()
    gained = gains(metric, values, table[[scores.best_baseline]].to_numpy())
    shades = goodness(gained, reach(gained[:, ~table.columns.isin(scores.baselines)]))
    # A model may be called anything, "symbol" included.
    models = {f"model.{name}": name for name in table.columns}
    columns = {
        key: replace(score_column(metric, model_title(name)), shade=shades[:, at])
        for at, (key, name) in enumerate(models.items())
    }
    frame = table.set_axis(list(models), axis=1).reset_index()
    return Sheet(frame, {"symbol": series_column(scores), **columns}, models=models)


def fit_sheet(scores: Scores, metric: str, only_trouble: bool) -> Sheet:
    """Metrics that sort the rows are slow on large runs, so each comes only when it is the chosen one."""
    metrics = list(dict.fromkeys([metric, *(name for name in scores.metrics if not METRICS[name].ranks)]))
    frame = tables.fit_table(scores, metrics)
    troubled = frame["status"].isin([Status.FAILED.name.lower(), Status.SKIPPED.name.lower()])
    if only_trouble:
        frame = frame[troubled].reset_index(drop=True)
    columns = {
        **{name: ColumnStyle(name.capitalize().replace("_", " ")) for name in frame.columns},
        "model": model_column(frame["model"]),
        "symbol": series_column(scores),
        "reason": ColumnStyle("Reason", hidden=not troubled.any()),
        **{
            name: replace(score_column(name), hidden=name != metric and bool(frame[name].isna().all()))
            for name in metrics
        },
    }
    order = ["model", *["symbol"] * scores.is_panel, "fold", "status", "reason", *metrics, "train_rows", "test_rows"]
    return Sheet(frame[order], columns)


def series_column(scores: Scores) -> ColumnStyle:
    results = scores.results
    titles = dict(zip(results.plan.symbols, results.series_titles, strict=True))
    return ColumnStyle(QUESTION_WORDS[question_of(results.study)].series.capitalize(), format=titles.__getitem__)


def model_column(models: pd.Series, title: str = "Model") -> ColumnStyle:
    names = models.array
    return ColumnStyle(
        title,
        "Your models, and the baselines: simple rules that a useful model must beat.",
        format=model_title,
        cell_tip=lambda row: f"Baseline. {BASELINES[names[row]]}" if names[row] in BASELINES else "",
    )


def _mean_column(frame: pd.DataFrame, metric: str, title: str, hidden: bool = False) -> ColumnStyle:
    mean, deviation, write = frame["mean"].array, frame["sd"].array, score_format(metric)
    return replace(
        score_column(metric, f"{title} ± sd", f"{METRICS[metric].explanation} {_MEAN}"),
        hidden=hidden,
        cell_text=lambda row: "" if np.isnan(deviation[row]) else f"{write(mean[row])} ± {write(deviation[row])}",
    )
