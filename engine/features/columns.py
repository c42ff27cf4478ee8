"""What a column is for, told from its name and values: a price, a volume, an identifier."""

import re
import unicodedata

import numpy as np

from engine.arrays import Floats
from engine.data.table import Table
from engine.features.evaluate import column_values

_CLOSE = "close|closing|cierre|fechamento|cloture|schluss|schlusskurs|chiusura|slot|zamkniecie|закрытие|kapanıs"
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
    "identifier": r"\b(id|uuid|guid|key|unnamed|unix|epoch|timestamp|date|time|datetime)\b|^(index|idx|no|nr|row|code)$",
}
_DERIVED = r"\b(next|future|fwd|forward|prev|previous|pre|lag|change|chg|pct|percent|return|time|date|volume)\b|前"
_SAMPLE = 20_000
_PRICE_ROLES = ("adjusted", "close", "last", "price", "value")


def is_text(table: Table, name: str) -> bool:
    return bool(table.frame[name].dtype == "category")


def sample(table: Table, name: str) -> Floats:
    """Known values from all over the column."""
    values = column_values(table, name)
    values = values[~np.isnan(values)]
    return values[:: len(values) // _SAMPLE + 1]


def varies(table: Table, name: str) -> bool:
    values = column_values(table, name)
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def is_identifier(table: Table, name: str) -> bool:
    """Names, row counters and time stamps: columns that tell rows apart without describing them."""
    values = sample(table, name)
    distinct = len(np.unique(values))
    if is_text(table, name):
        return distinct > max(len(values) / 2, 10)
    if distinct < 3 or (values % 1).any():
        return False
    steps = np.diff(column_values(table, name)[:_SAMPLE])
    counts_rows = len(steps) >= 10 and bool((steps == 1).all())
    return counts_rows or (
        _has_role(name, "identifier") and (distinct > len(values) / 2 or "id" in _words(name).split())
    )


def price_column(table: Table) -> str | None:
    """The column that a user most likely wants to forecast. None if no column of numbers varies."""
    numeric = [name for name in table.frame.columns if not is_text(table, name)]
    named = (name for role in _PRICE_ROLES for name in _with_role(numeric, role))
    unnamed = _close_by_shape(table, numeric)
    for name in (*named, *unnamed):
        if varies(table, name):
            return name
    varying = (name for name in numeric if varies(table, name))
    return min(varying, key=lambda name: _unlikeliness(table, name), default=None)


def bar_columns(table: Table) -> dict[str, str]:
    """The columns for `open`, `high`, `low` and `close`. Empty unless the table has all four."""
    numeric = [name for name in table.frame.columns if not is_text(table, name)]
    raw = [name for name in numeric if "adj" not in name.casefold()] or numeric
    found = {role: _with_role(raw, role) for role in ("open", "high", "low")}
    found["close"] = [name for role in _PRICE_ROLES for name in _with_role(raw, role)]
    return {role: names[0] for role, names in found.items()} if all(found.values()) else {}


def _unlikeliness(table: Table, name: str) -> tuple[bool, ...]:
    calendar_part = _words(name) in ("year", "quarter", "month", "week", "day", "hour", "minute", "weekday")
    sparse = np.isnan(column_values(table, name)).mean() > 0.5
    return calendar_part or is_identifier(table, name), bool(sparse), _has_role(name, "volume")


def _close_by_shape(table: Table, numeric: list[str]) -> list[str]:
    """In a file with no header, the last of four columns that lie as open, high, low and close do."""
    unnamed = [name for name in numeric if re.fullmatch(r"column_\d+", name)][:8]
    first_rows = table.frame[unnamed].head(_SAMPLE).dropna().to_numpy().T
    for start in range(len(unnamed) - 3):
        first, high, low, last = first_rows[start : start + 4]
        if ((high >= np.maximum(first, last)) & (low <= np.minimum(first, last))).all():
            return [unnamed[start + 3]]
    return []


def _with_role(names: list[str], role: str) -> list[str]:
    """Shortest first: `Close` before `Close of the index`."""
    fitting = (name for name in names if _has_role(name, role) and not re.search(_DERIVED, _words(name)))
    return sorted(fitting, key=lambda name: len(_words(name).split()))


def _has_role(name: str, role: str) -> bool:
    return re.search(_ROLES[role], _words(name)) is not None


def _words(name: str) -> str:
    """`adjClose` and `<ADJ_CLOSE>` give `adj close`; accents are dropped."""
    spaced = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).casefold()
    bare = unicodedata.normalize("NFC", "".join(letter for letter in spaced if not unicodedata.combining(letter)))
    return " ".join(re.findall(r"[^\W_]+", bare))
