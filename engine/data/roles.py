"""What a column is for, told from its name and values: a price, a volume, an identifier."""

import re

import numpy as np

from engine.core.arrays import Floats
from engine.data.base.names import is_unnamed
from engine.data.base.words import AMOUNTS, DEMAND, has_word, spaced, vocabulary
from engine.data.table import Table, column_values
from engine.data.values.times import looks_like_time

_CLOSE = "close|closing|cierre|fechamento|cloture|schluss|schlusskurs|chiusura|slot|zamkniecie|закрытие|kapanis"
_ROLES = {
    "adjusted": rf"\badj\w* ?({_CLOSE})|\b({_CLOSE}) ?(adj|ajust)",
    "close": rf"\b({_CLOSE})\b|收盘|收盤|終値|종가|^c$",
    "last": r"\b(last|ultimo|dernier|zuletzt|letzter|ostatnio|settle|settlement|nav)\b",
    "price": r"\b(price|px|precio|preco|prix|preis|prezzo|prijs|kurs|koers|cours|cena|цена|fiyat|mid)\b|价格|価格",
    "value": r"^(value|y|target|valor|valeur|wert)$",
    "open": r"\b(open|opening|apertura|abertura|ouverture|ouv|eroffnung|otwarcie|открытие)\b|开盘|始値|^o$",
    "high": r"\b(high|max|maximo|maxima|massimo|haut|hoch|najwyzszy|макс)\b|最高|高値|^h$",
    "low": r"\b(low|min|minimo|minima|bas|tief|najnizszy|мин)\b|最低|安値|^l$",
    "volume": r"\b(volume|vol|tickvol|volumen|wolumen|объем)\b|成交|出来高",
    "identifier": r"\b(id|uuid|guid|key|unnamed|unix|epoch|timestamp|date|time|datetime)\b|^(index|no|nr|row|code)$",
}
_LATER = r"\b(next|future|fut|fwd|forward|lead|ahead|tomorrow)\d*\b|\bt plus"
_EARLIER = (
    r"\b(prev|previous|prior|pre|past|old|lag|lagged|shift|shifted|yesterday|ago)\d*\b|\blast (day|week|month|year)|前"
)
_DERIVED = rf"{_LATER}|{_EARLIER}|\b(change|chg|pct|percent|return|time|date)\b"
_RATES = vocabulary(
    "rate rates ratio percent percentage pct perc per avg average mean median temperature temp humidity "
    "rating score age prozent taux tasa taxa"
)
_UNIT_PRICE = r"\b(unit|list) ?(price|cost)\b"
_WHOLE_LINE = vocabulary("total totalprice amount sum extended line gesamt")
_SAMPLE = 20_000
_PRICE_ROLES = ("adjusted", "close", "last", "price", "value")


def is_text(table: Table, name: str) -> bool:
    """Whether a column holds text, not numbers."""
    return bool(table.column(name).dtype.name == "category")


def sampled_values(table: Table, name: str) -> Floats:
    """Gives up to 20,000 known values, evenly spread over a column."""
    values = column_values(table, name)
    values = values[~np.isnan(values)]
    return values[:: len(values) // _SAMPLE + 1]


def varies(table: Table, name: str) -> bool:
    """Whether a column has at least two different values."""
    values = column_values(table, name)
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def is_positive(table: Table, name: str, exceptions: float = 0) -> bool:
    """Whether a column is above zero. `exceptions` is the share of rows that may be zero or below."""
    return bool((column_values(table, name) <= 0).mean() <= exceptions)


def is_identifier(table: Table, name: str) -> bool:
    """Whether a column tells rows apart without describing them, as names, counters and time stamps do."""
    values = sampled_values(table, name)
    distinct = len(np.unique(values))
    if is_text(table, name):
        return distinct > max(len(values) / 2, 10)
    if distinct < 3 or (values % 1).any():
        return False
    steps = np.diff(column_values(table, name)[:_SAMPLE])
    counts_rows = len(steps) >= 10 and bool((steps == 1).all() or (steps == np.diff(table.row_numbers[:_SAMPLE])).all())
    return counts_rows or (
        has_role(name, "identifier") and (distinct > len(values) / 2 or "id" in spaced(name).split())
    )


def date_columns(table: Table) -> list[str]:
    """Gives the text columns that hold dates."""
    texts = {name: table.frame[name].cat.categories[:20] for name in table.frame.columns if is_text(table, name)}
    return [name for name, cells in texts.items() if sum(map(_is_date, cells)) > 0.8 * len(cells)]


def _is_date(cell: str) -> bool:
    return sum(map(str.isdigit, cell)) >= 4 and looks_like_time(cell)


def price_column(table: Table) -> str | None:
    """Gives the column that is most like a price, or None if no column of numbers varies."""
    numeric = _numeric_columns(table)
    named = (name for role in _PRICE_ROLES for name in with_role(numeric, role))
    for name in (*named, *list(_bars_by_shape(table, numeric).values())[-1:]):
        if varies(table, name):
            return name
    varying = (name for name in numeric if varies(table, name))
    return min(varying, key=lambda name: _unlikeliness(table, name), default=None)


def bar_columns(table: Table) -> dict[str, str]:
    """Gives the columns for `open`, `high`, `low` and `close`, or nothing unless the table has all four."""
    numeric = _numeric_columns(table)
    raw = [name for name in numeric if "adj" not in name.casefold()] or numeric
    found = {role: with_role(raw, role) for role in ("open", "high", "low")}
    found["close"] = [name for role in _PRICE_ROLES for name in with_role(raw, role)]
    return {role: names[0] for role, names in found.items()} if all(found.values()) else _bars_by_shape(table, numeric)


def market_columns(table: Table) -> dict[str, str]:
    """Gives by role the columns whose names plainly say that they hold their own row's price or volume."""
    numeric = [name for name in _numeric_columns(table) if re.fullmatch(r"[^\d ]+( [^\d ]+)?", spaced(name))]
    named = {role: with_role(numeric, role) for role in ("adjusted", "close", "price", "volume")}
    return {role: names[0] for role, names in named.items() if names} | bar_columns(table)


def rate_columns(names: list[str]) -> list[str]:
    """Takes the names of a table's numbers, and gives those that do not add up: rates, percentages and unit prices.

    A plain `price` is one only beside a quantity or an amount. Alone, it is what its line was sold for.
    """
    quoted = {name for name in names if spaced(name) in ("open", "high", "low", "close", "adj close", "discount")}
    prices = quoted | {name for name in names if has_role(name, "price") and not has_word(name, _WHOLE_LINE)}
    rates = {name for name in names if "%" in name or has_word(name, _RATES) or re.search(_UNIT_PRICE, spaced(name))}
    others = set(names) - prices - rates
    has_amount = any(has_word(name, AMOUNTS | DEMAND | _WHOLE_LINE) or has_role(name, "volume") for name in others)
    return [name for name in names if name in rates or (has_amount and name in prices)]


def sounds_later(name: str) -> bool:
    """Whether a name suggests a later row's value, as `next_close` does."""
    return re.search(_LATER, spaced(name.replace("+", " plus "))) is not None


def sounds_earlier(name: str) -> bool:
    """Whether a name suggests an earlier row's value, as `prev_close` does."""
    return re.search(_EARLIER, spaced(name)) is not None


def _numeric_columns(table: Table) -> list[str]:
    return [name for name in table.frame.columns if not is_text(table, name)]


def _unlikeliness(table: Table, name: str) -> tuple[bool, ...]:
    calendar_part = spaced(name) in ("year", "quarter", "month", "week", "day", "hour", "minute", "weekday")
    sparse = np.isnan(column_values(table, name)).mean() > 0.5
    return calendar_part or is_identifier(table, name), bool(sparse), has_role(name, "volume")


def _bars_by_shape(table: Table, numeric: list[str]) -> dict[str, str]:
    """In a file with no header, four columns whose first rows lie as open, high, low and close do."""
    unnamed = [name for name in numeric if is_unnamed(name)][:8]
    first_rows = np.array([column_values(table, name)[:20] for name in unnamed])
    for start in range(len(unnamed) - 3):
        first, high, low, last = first_rows[start : start + 4]
        if ((high >= np.maximum(first, last)) & (low <= np.minimum(first, last))).all():
            return dict(zip(("open", "high", "low", "close"), unnamed[start:], strict=False))
    return {}


def with_role(names: list[str], role: str) -> list[str]:
    """Gives the names that have a role, shortest first: `Close` before `Close of the index`."""
    fitting = (name for name in names if has_role(name, role) and not re.search(_DERIVED, spaced(name)))
    rivals = {"open", "high", "low", "volume"} - {role}
    fitting = (name for name in fitting if not any(has_role(name, rival) for rival in rivals))
    if role in ("open", "high", "low"):
        fitting = (name for name in fitting if not has_role(name, "close"))
    return sorted(fitting, key=lambda name: len(spaced(name).split()))


def has_role(name: str, role: str) -> bool:
    """Whether a name holds a word for a role, such as `close` or `volume`."""
    return re.search(_ROLES[role], spaced(name)) is not None
