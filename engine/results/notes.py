"""A run's findings as people are shown them: each thing once. findings.csv keeps a line for each series."""

from collections.abc import Iterable, Sequence

from engine.core.findings import Finding
from engine.data.base.notes import listed
from engine.features.bar_words import bar_word, finding_in_own_words
from engine.results.results import Results
from engine.splits.describe import describe_skips
from engine.splits.plan import Plan
from engine.study.study import Study

_MOST_CODES, _MOST_NAMES = 6, 3


def worded(findings: Iterable[Finding], results: Results) -> list[Finding]:
    """Gives the findings with lengths counted in the data's own periods, such as months, and not in bars."""
    word = bar_word(results.study, results.info.spacing)
    return [finding_in_own_words(finding, word) for finding in findings]


def in_brief(findings: Iterable[Finding], study: Study, plan: Plan, names: Sequence[str] = ()) -> list[Finding]:
    """Gives the findings with one note in place of the plan's notes on each series that it skips.

    `names` are the series' names for people, in the plan's order. Without them, series go by their codes.
    """
    skips = {(each.code, each.symbol): each for each in plan.findings if each.symbol and each.severity == "info"}
    if len(skips) < (1 if names else 2):
        return list(findings)
    quoted = {symbol: f"‘{name}’" for symbol, name in zip(plan.symbols, names, strict=False)}
    skipped = listed([quoted.get(symbol, symbol) for _, symbol in skips], most=_MOST_NAMES if names else _MOST_CODES)
    reason = f"{skipped} {'have' if len(skips) > 1 else 'has'} too few rows there."
    note = Finding("thin_symbol", "info", f"{describe_skips(study, plan)} {reason}")
    return [*(each for each in findings if (each.code, each.symbol) not in skips), note]
