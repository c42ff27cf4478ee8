"""Which of the three questions a study asks, and the sentence that states it."""

from dataclasses import dataclass

from engine.core.findings import counted
from engine.core.lengths import DAY, WEEK, duration_words
from engine.data.base.names import match_name
from engine.data.table import Table
from engine.features.target_kinds import kind_of
from engine.features.target_names import names_market_label, names_price, names_quantity
from engine.study.horizons import horizons_words
from engine.study.study import Question, Study


@dataclass(frozen=True)
class QuestionWords:
    """The words that one question uses."""

    title: str
    series: str
    series_plural: str


QUESTION_WORDS: dict[Question, QuestionWords] = {
    "price": QuestionWords("Predict a price", "symbol", "symbols"),
    "forecast": QuestionWords("Forecast a quantity", "series", "series"),
    "cases": QuestionWords("Predict an outcome for each row", "group", "groups"),
}


def question_of(study: Study) -> Question:
    """Gives the study's question. One that is left out follows from the target, so no data is needed."""
    target, kind = study.target, kind_of(study.target)
    if study.question:
        return study.question
    if study.data.time is None or target.known_at:
        return "cases"
    if names_quantity(target.column):
        return "forecast"
    if kind.is_ready_made:
        return "price" if names_market_label(target.column) else "forecast"
    return "price" if names_price(target.column) or kind.task or study.trading else "forecast"


def is_answered(study: Study, table: Table) -> bool:
    """Whether the study names a column of the table as its target, and on time data says when that is known."""
    target = study.target
    has_wait = table.time is None or bool(target.horizon or target.known_at)
    return has_wait and match_name(target.column, table.frame.columns) is not None


def series_words(study: Study, count: int) -> str:
    """Gives a number of series in the question's words: `31 symbols`, `152 series`."""
    words = QUESTION_WORDS[question_of(study)]
    return counted(count, words.series, words.series_plural)


def horizon_words(study: Study, spacing: int) -> str:
    """Gives the horizons in the calendar's words, such as `3 months` for 3 bars that are `spacing` apart."""
    if len(horizons := study.target.horizons) > 1:
        return horizons_words([horizon_words(study.at_horizon(horizon), spacing) for horizon in horizons])
    bars = study.target.wait.span.bars
    if not bars or question_of(study) == "cases":
        return study.target.wait.words
    if study.data.time_numbers == "steps":
        return counted(bars, "step")
    if spacing == DAY and question_of(study) == "price":
        return counted(bars, "trading day")
    number, unit = ("4 weeks" if spacing == 4 * WEEK else duration_words(spacing)).split()
    return counted(bars * int(number), unit.removesuffix("s")) if number.isdigit() else study.target.wait.words


def question_sentence(study: Study, symbols: tuple[str, ...], spacing: int) -> str:
    """States what the study predicts, without a full stop: `Forecasting Turnover 1 month ahead, for 152 series`."""
    target, kind, question = study.target, kind_of(study.target), question_of(study)
    horizon = horizon_words(study, spacing)
    verb = "Forecasting" if question == "forecast" and not kind.is_ready_made else "Predicting"
    sentence = f"{verb} {kind.phrase.format(column=target.column, horizon=horizon)}"
    if kind.is_ready_made:
        sentence += " for each row" * (question == "cases")
        if target.known_at:
            sentence += f", known on the date in {target.known_at}"
        elif target.wait.span:
            sentence += f", known {horizon} later"
    if len(symbols) > 1:
        return f"{sentence}, for {series_words(study, len(symbols))}"
    return f"{sentence}, for {symbols[0]}" if symbols[0] else sentence
