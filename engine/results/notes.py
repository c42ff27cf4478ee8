"""A run's findings as people are shown them: each thing once. findings.csv keeps a line for each series."""

from collections.abc import Iterable

from engine.core.findings import Finding
from engine.data.notes import listed
from engine.splits.describe import describe_skips
from engine.splits.plan import Plan
from engine.study.study import Study

_MOST_NAMED = 6


def in_brief(findings: Iterable[Finding], study: Study, plan: Plan) -> list[Finding]:
    """Gives the findings with one note in place of the plan's notes on each series that it skips."""
    skips = {(each.code, each.symbol): each for each in plan.findings if each.symbol and each.severity == "info"}
    if len(skips) < 2:
        return list(findings)
    names = listed([symbol for _, symbol in skips], most=_MOST_NAMED)
    note = Finding("thin_symbol", "info", f"{describe_skips(study, plan)} {names} have too few rows there.")
    return [*(each for each in findings if (each.code, each.symbol) not in skips), note]
