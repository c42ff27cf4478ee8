"""The question that a run answered, from its results alone."""

from engine.core.findings import counted
from engine.features.questions import question_sentence
from engine.features.target_kinds import kind_of
from engine.results.results import Results


def asked(results: Results) -> str:
    """Gives the sentence that stands above a verdict, such as `Predicting Survived for each row.`"""
    scored = tuple(results.plan.symbols[symbol] for symbol in results.plan.scored_symbols)
    sentence = f"{question_sentence(results.study, scored, results.info.spacing)}."
    has_choice = len(results.classes) == 2 and not kind_of(results.study.target).classes
    return f"{sentence} The class of interest is “{results.classes[1]}”." if has_choice else sentence


def rows_left_out(results: Results) -> str:
    """Gives a sentence on the rows that lack an outcome or a feature, or nothing if there are none."""
    rows, lost = results.info.rows, results.info.rows - results.info.usable_rows
    return f"{lost:,} of {counted(rows, 'row')} {'was' if lost == 1 else 'were'} left out." if lost else ""
