"""One written date, taken apart: `15 May 2023`, `2020Q1`, `01/02/03`."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from engine.data.base.words import PARTS, plain, vocabulary

_MONTH_NAMES = (
    "january januar jänner janvier enero janeiro gennaio januari styczeń stycznia январь января ocak",
    "february februar février febrero fevereiro febbraio februari luty lutego февраль февраля şubat",
    "march märz maerz mrz mär mars marzo março maart mrt marts marzec marca март марта mart maret",
    "april avril abril aprile kwiecień kwietnia апрель апреля nisan",
    "may mai mayo maio maggio mei maj maja май мая mayıs",
    "june juni juin junio junho giugno czerwiec czerwca июнь июня haziran",
    "july juli juillet julio julho luglio lipiec lipca июль июля temmuz",
    "august août agosto augustus augusti sierpień sierpnia август августа ağustos agustus",
    "september septembre septiembre setembro settembre wrzesień września сентябрь сентября eylül",
    "october oktober octobre octubre outubro ottobre październik października октябрь октября ekim",
    "november novembre noviembre novembro listopad listopada ноябрь ноября kasım",
    "december dezember décembre diciembre dezembro dicembre desember grudzień grudnia декабрь декабря aralık",
)
_STARTS = [
    (name[:size], month)
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in vocabulary(names)
    for size in range(3, len(name) + 1)
]
MONTHS = {start: month for start, month in _STARTS if start != "jui"}
_WEEKDAYS = vocabulary(
    "monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun "
    "montag dienstag mittwoch donnerstag freitag samstag sonntag mo di mi do fr sa so "
    "lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miércoles jueves viernes sábado domingo"
)
_FILLERS = _WEEKDAYS | vocabulary("st nd rd th er of de del at um г года 年 月 日 년 월 일 d fy")
_PERIODS = {"m": 1, "mm": 1, "h": 6, "s": 6} | dict.fromkeys(vocabulary("q t k kv trim") | PARTS["quarter"], 3)
"""The months in a period that is marked with this word."""
_TAIWAN_EPOCH = 1911
_LONGEST = 48


class Written(NamedTuple):
    """Year, month and day; or, if `open`, three numbers in the order written. A year below 100 lacks its century."""

    first: int
    second: int
    third: int
    open: bool = False
    months: int = 0
    """The length of the period that it stands for; 0 for a day."""


def take_apart(text: str) -> Written | None:
    if len(text) > _LONGEST:
        return None
    numbers = re.findall(r"[0-9]+", text)
    words = _words(re.sub(r"[0-9]+", " ", text))
    if words is None or not 1 <= len(numbers) <= 3:
        return None
    if not words:
        return _numeric(numbers, text)
    if words[0] in MONTHS:
        return _with_month(MONTHS[words[0]], numbers)
    return _period(words[0], numbers)


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...] | None:
    """The word that says something about the date, if any; None where this cannot be a date."""
    words = tuple(word for word in re.findall(r"[^\W_]+", re.sub(r"\(.\)", "", plain(text))) if word not in _FILLERS)
    return words if len(words) <= 1 and not re.search(r"[$%€£@#=<>;|]", text) else None


def _is_year(digits: str) -> bool:
    return len(digits) == 4 and digits[0] in "12"


def _numeric(numbers: list[str], text: str) -> Written | None:
    first, last = numbers[0], numbers[-1]
    if len(numbers) == 3 and len(numbers[1]) <= 2:
        if _is_year(first) and len(last) <= 2:
            return Written(int(first), int(numbers[1]), int(last))
        if len(first) <= 2 and (len(last) == 2 or _is_year(last)) and ":" not in text:
            return Written(int(first), int(numbers[1]), int(last), open=True)
        if len(first) == 3 and "100" <= first < "150" and len(last) == 2 and "/" in text:
            return Written(int(first) + _TAIWAN_EPOCH, int(numbers[1]), int(last))
    elif len(numbers) == 2:
        year, month = numbers if _is_year(first) else numbers[::-1]
        if _is_year(year) and len(month) <= 2:
            return Written(int(year), int(month), 1, months=1)
        if _is_year(first) and _is_year(last) and int(last) - int(first) in (0, 1):
            return Written(int(first), 1, 1, months=12)
    elif len(numbers) == 1 and _is_year(first[:4]) and len(first) in (4, 6, 8):
        return Written(
            int(first[:4]), int(first[4:6] or 1), int(first[6:] or 1), months={4: 12, 6: 1, 8: 0}[len(first)]
        )
    return None


def _with_month(month: int, numbers: list[str]) -> Written | None:
    if len(numbers) == 3:
        return None
    *days, year = numbers[::-1] if _is_year(numbers[0]) else numbers
    day = days[0] if days else "1"
    fits = len(day) <= 2 and (len(year) == 2 or _is_year(year))
    return Written(int(year), month, int(day), months=0 if days else 1) if fits else None


def _period(word: str, numbers: list[str]) -> Written | None:
    if word in ("x", "y", "yr") and len(set(numbers)) == 1 and _is_year(numbers[0]):
        return Written(int(numbers[0]), 1, 1, months=12)
    if word == "m" and len(numbers) == 3:
        return _numeric(numbers, "") if _is_year(numbers[0]) else None
    if len(numbers) != 2:
        return None
    year, count = sorted(numbers, key=len, reverse=True)
    if len(count) > 2 or not (_is_year(year) or (word == "q" and len(year) == 2 and len(count) == 1)):
        return None
    if word == "jj":
        return Written(int(year), 1, 1, months=12)
    if word in ("w", "kw", "week"):
        try:
            monday = date.fromisocalendar(int(year), int(count), 1)
        except ValueError:
            return None
        return Written(monday.year, monday.month, monday.day)
    months = _PERIODS.get(word)
    return Written(int(year), (int(count) - 1) * months + 1, 1, months=months) if months else None


def month_number(text: str) -> int | None:
    """Returns the month in which a cell such as `3`, `Mar`, `M03` or `Q2` starts, or None."""
    words, numbers = _words(re.sub(r"[0-9]+", " ", text)), re.findall(r"[0-9]+", text.removesuffix(".0"))
    if words and words[0] in MONTHS:
        return MONTHS[words[0]]
    if words is None or len(numbers) != 1 or len(numbers[0]) > 2 or (words and words[0] not in _PERIODS):
        return None
    month = (int(numbers[0]) - 1) * (_PERIODS[words[0]] if words else 1) + 1
    return month if 1 <= month <= 12 else None
