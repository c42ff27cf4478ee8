"""Whether dated rows are series, separate cases, or order lines to be summed."""

import numpy as np

from engine.core.lengths import DAY
from engine.data.roles import bar_columns, is_identifier, is_text
from engine.data.table import Table
from engine.features import target_names as names
from engine.features.target_choice import holds_classes
from engine.study.data import DataSettings
from engine.study.study import Question, Study

_FEWEST_IN_A_SERIES = 3


def are_cases(table: Table) -> bool:
    """Whether dated rows are separate things, such as loans, even if no two share a time."""
    if table.time is None or table.dated_cases:
        return table.dated_cases
    if np.median(np.diff(table.bounds)) < _FEWEST_IN_A_SERIES:
        return len(table.symbols) > 1
    columns = table.frame.columns
    if bar_columns(table) or any(map(names.names_close, columns)):
        return False
    is_irregular = bool((np.abs(table.intervals() - table.spacing) > table.spacing / 4).mean() > 0.5)
    if is_irregular and table.spacing < DAY and table.settings and are_order_lines(table, table.settings, None):
        return True
    has_identifier = any(names.names_subject(name) and is_identifier(table, name) for name in columns)
    return is_irregular + has_identifier + _has_outcome(table) >= 2


def are_order_lines(table: Table, data: DataSettings, column: str | None) -> bool:
    """Whether dated cases are sales that add up, with no outcome of their own. `column` is a target already chosen."""
    amounts = [name for name in table.frame.columns if names.names_amount(name) and not is_text(table, name)]
    of_orders = any(map(names.names_orders, (data.time or "", *table.frame.columns)))
    return of_orders and (column in amounts if column else bool(amounts) and not _has_outcome(table))


def summing(table: Table) -> dict[str, object]:
    """Gives the data settings that sum a table's rows to days, or to weeks where most days have none."""
    days = np.unique(table.clock // DAY)
    steps = np.diff(days)
    if len(steps) and steps.min() > 1 and steps.max() < 1.2 * steps.min():
        # The dates stand for weeks or months already.
        return {"duplicates": "sum"}
    return {"duplicates": "sum", "every": "1d" if 2 * len(days) > days[-1] - days[0] else "1w"}


def rows_for(question: Question, study: Study, table: Table) -> dict[str, object]:
    """Gives the changes that turn series into dated cases, or dated cases into the series that a question needs."""
    data: dict[str, object] = {}
    if question == "cases":
        data = {"duplicates": None, "every": None} if study.data.duplicates == "sum" or study.data.every else {}
    elif (table.intervals() == 0).any():
        data = summing(table) if question == "forecast" else {"duplicates": "last"}
    return {"question": question, "target.known_at": None} | {f"data.{key}": value for key, value in data.items()}


def _has_outcome(table: Table) -> bool:
    return any(
        names.names_outcome(name)
        or ((names.names_label(name) or names.names_usual_last(name)) and holds_classes(table, name))
        for name in table.frame.columns
    )
