"""Any target and features on a table in memory, for tests of features and the audit."""

from dataclasses import replace

from engine.audit.audit import audit
from engine.features.build import build_labelled
from engine.features.evaluate import evaluate
from engine.features.parser import parse
from engine.run.runner import run_study
from engine.scoring.scores import score
from engine.splits.planner import make_plan
from engine.splits.prepared import PreparedStudy
from engine.study.study import Study


def with_columns(table, **columns):
    return replace(table, frame=table.frame.assign(**columns))


def values_of(formula, table):
    return evaluate(table, [parse(formula, table)]).values[:, 0]


def study_for(table, column="price", kind="future_return", horizon="1 bar", features=(), task=None, **more):
    """`features` may be a list of columns."""
    timed = table.time is not None
    target = {"column": column, "kind": kind if timed else "as_is", "horizon": horizon if timed else None, "task": task}
    return Study.of(
        {
            "data": {"path": "memory.csv", "time": "time" if timed else None},
            "target": target,
            "features": features if isinstance(features, dict) else {name: name for name in features},
            "models": [{"kind": "ridge"}],
        }
        | more
    )


def prepared_for(table, *arguments, **options):
    study = study_for(table, *arguments, **options)
    labelled = build_labelled(table, study)
    return PreparedStudy(study, labelled, make_plan(labelled, study))


def audit_of(prepared):
    results = run_study(prepared)
    return audit(prepared, results, score(results))


def leaks_in(prepared):
    return [finding for finding in audit_of(prepared) if finding.severity == "leak"]


def codes(findings):
    return [finding.code for finding in findings]
