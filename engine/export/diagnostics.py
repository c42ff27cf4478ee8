"""The tables of decisions, lift, segments, drift and coefficients."""

import pandas as pd

from engine.explain.drift import drift_table
from engine.export.cells import from_frame
from engine.export.tables import Pieces
from engine.scoring.segments import is_worse
from engine.workflow.diagnostics import Diagnostics

MARKS = {
    "decisions.csv": b"model,positive,threshold",
    "lift.csv": b"model,decile,rows",
    "segments.csv": b"model,column,segment",
    "drift.csv": b"model,feature,fold,psi",
    "coefficients.csv": b"model,term,mean",
}
"""How each file starts, which tells it from somebody else's file of the same name."""


def diagnostic_tables(found: Diagnostics) -> dict[str, Pieces]:
    """Returns the tables that apply to the run, by file stem."""
    results, model, segments = found.evaluation.results, found.model or "", found.segments
    by_model: dict[str, dict[str, pd.DataFrame]] = {
        "decisions": {name: _decision_line(found, name) for name in found.ranked},
        "lift": {name: ranked.deciles for name, ranked in found.ranked.items()},
        "segments": {} if segments is None else {model: segments.assign(worse=is_worse(segments))},
        "drift": {model: drift_table(results, found.shifts)} if found.shifts else {},
        "coefficients": {name: own.summary() for name, own in found.coefficients.items()},
    }
    return {
        stem: iter([from_frame(pd.concat(frames, names=["model"]).reset_index("model"))])
        for stem, frames in by_model.items()
        if frames
    }


def _decision_line(found: Diagnostics, model: str) -> pd.DataFrame:
    ranked = found.ranked[model]
    decisions = ranked.decided(found.evaluation.results.study.decision)
    counts = zip(
        ("true_negatives", "false_positives", "false_negatives", "true_positives"), decisions.counts.flat, strict=True
    )
    line = {"positive": decisions.rule.positive, "threshold": decisions.rule.threshold, **dict(counts)}
    line |= {name: getattr(decisions, name) for name in ("precision", "recall", "cost", "gain")}
    return pd.DataFrame([line | {name: getattr(ranked, name) for name in ("gini", "ks", "average_precision")}])
