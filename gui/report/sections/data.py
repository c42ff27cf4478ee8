"""The data, what was dropped from it, and the features."""

from collections.abc import Iterator
from pathlib import Path

from engine.core.findings import counted
from engine.core.lengths import time_text
from engine.export.subject import Subject
from engine.features.bar_words import bar_word, shown_formula
from engine.features.questions import QUESTION_WORDS, question_of
from gui.report.layout.blocks import Block, Facts, Heading, Paragraph, TableBlock
from gui.report.sections.findings import about_data, findings_table

_MOST_NAMED = 12


def blocks(subject: Subject) -> Iterator[Block]:
    study, plan, info, table = subject.study, subject.plan, subject.results.info, subject.table
    left_out = info.rows - info.usable_rows
    ends = (plan.regions.first.min(), plan.regions.last.max()) if table is None else table.clock[[0, -1]]
    several = QUESTION_WORDS[question_of(study)].series_plural
    delays, names = study.preparation.delays, list(subject.results.series_titles)
    yield Facts(
        [
            ("File", _some([Path(path).name for path in study.data.paths])),
            ("Rows", f"{info.rows:,}"),
            ("Left out", f"{counted(left_out, 'row')} with no known outcome or a missing feature." * bool(left_out)),
            (
                "Times",
                " to ".join(time_text(end, plan.time_unit) for end in ends) if plan.timed else "None: a plain table.",
            ),
            (several.capitalize(), f"{len(plan.symbols):,}: {_some(names)}" if any(plan.symbols) else ""),
            ("Target", study.target.column),
            ("Classes", _some(list(subject.results.classes))),
            ("Published late", "; ".join(f"{column} by {delay}" for column, delay in delays.items())),
        ]
    )
    if found := about_data(subject):
        yield Heading("What was guessed, merged or dropped")
        yield findings_table(found)
    if study.features:
        yield Heading(counted(len(study.features), "feature"))
        if all(name == formula for name, formula in study.features.items()):
            yield Paragraph(f"These columns, as they stand: {', '.join(study.features)}.")
        elif len(study.features) > _MOST_NAMED and "reproduce" not in study.report.omit:
            yield Paragraph(f"{_some(list(study.features))}. The appendix has their formulas.")
        else:
            word = bar_word(study, info.spacing)
            formulas = [[name, shown_formula(formula, word)] for name, formula in study.features.items()]
            yield TableBlock(["Name", "Formula"], formulas, words=(0, 1))


def _some(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
