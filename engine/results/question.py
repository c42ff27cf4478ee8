"""The question that a run answered, from its results alone."""

from engine.core.findings import counted
from engine.features.questions import question_sentence
from engine.results.results import Results


def asked(results: Results) -> str:
    """Gives the sentence that stands above a verdict, such as `Predicting Survived for each row.`"""
    return f"{question_sentence(results.study, results.plan.symbols, results.info.spacing)}."


def rows_left_out(results: Results) -> str:
    """Gives a sentence on the rows that lack an outcome or a feature, or nothing if there are none."""
    rows, lost = results.info.rows, results.info.rows - results.info.usable_rows
    return f"{lost:,} of {counted(rows, 'row')} {'was' if lost == 1 else 'were'} left out." if lost else ""
