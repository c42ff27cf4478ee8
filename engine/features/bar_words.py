"""What people call a bar. Study files count in bars, which only traders say: others have months, days or rows."""

import re
from dataclasses import replace

from engine.core.findings import Finding, Fix
from engine.core.lengths import duration_words
from engine.features.questions import question_of
from engine.study.study import Study

_COUNTED = re.compile(r"(?<![\w'\"])(\d[\d,]*|one|next) bar(s?)\b(?!['\"])")
_ARGUMENT = r"(?<=, ')(\d+) {}(s?)(?=')"


def bar_word(study: Study, spacing: int) -> str:
    """Gives the singular word for one step of the study's data, whose rows are `spacing` microseconds apart."""
    question, every = question_of(study), duration_words(spacing)
    if question == "cases" or study.data.time is None:
        return "row"
    if study.data.time_numbers == "steps":
        return "step"
    if question == "price":
        return "bar"
    return every.removeprefix("1 ") if every.startswith("1 ") else "quarter" if every == "3 months" else "period"


def in_own_words(text: str, word: str) -> str:
    """Gives a sentence with `300 bars` as `300 months`, if that is the `bar_word`. Quoted lengths stay as written."""
    return _COUNTED.sub(rf"\1 {word}\2", text)


def fixes_in_own_words(fixes: tuple[Fix, ...], word: str) -> tuple[Fix, ...]:
    """Gives the same fixes, with their labels `in_own_words`."""
    return tuple(replace(fix, label=in_own_words(fix.label, word)) for fix in fixes)


def finding_in_own_words(finding: Finding, word: str) -> Finding:
    """Gives the finding with its message and its fixes `in_own_words`."""
    return replace(finding, message=in_own_words(finding.message, word), fixes=fixes_in_own_words(finding.fixes, word))


def shown_formula(formula: str, word: str) -> str:
    """Gives a formula with `'12 bars'` as `'12 rows'`, which means the same, unless the `bar_word` is `bar`."""
    return formula if word == "bar" else re.sub(_ARGUMENT.format("bar"), r"\1 row\2", formula)


def stored_formula(formula: str) -> str:
    """Undoes `shown_formula`, so that a formula that is saved unchanged leaves the study as it was."""
    return re.sub(_ARGUMENT.format("row"), r"\1 bar\2", formula)
