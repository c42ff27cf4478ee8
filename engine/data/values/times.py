"""A column of written or typed times as microseconds since 1970."""

import re
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.arrays import Ints
from engine.core.lengths import DAY, HOUR, MINUTE, SECOND
from engine.core.threads import in_parallel
from engine.data.base.cells import Cells, flags, matches
from engine.data.base.notes import Notes, ask, fix
from engine.data.values.calendar import take_apart
from engine.data.values.dates import FIRST_BUDDHIST_YEAR, NO_TIME, parse_dates
from engine.data.values.shapes import Packed

_CLOCK = (
    r"(?i)^(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)(?:[.,: ](?P<fraction>\d+))?)?)?"
    r"(?:[\s\x{202f}-]*(?P<half>[ap])\.?[ \x{a0}]?m\.?)?\s*(?P<zone>[a-z]{1,4}|[a-z]+/[a-z_/]+)?"
    r"\s*(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?: [a-z]{3,4}| ?[(\[].*|[ \x{a0}][-–][ \x{a0}].*)?$"
)
_STAMP = (
    r"^(?P<date>.*?[^\s,])(?:,?\s+|[T_]|\s+-\s+)"
    r"(?P<clock>\d\d?(?::\d\d|h\d\d|\.\d\d\.\d\d$|\.\d\d$|[ -]?[AaPp][Mm]).*|\d{6}(?:[ .]\d+)?Z?)$"
)
_REARRANGEMENTS = {
    "([^\u00a0\u202f]*)[\u00a0\u202f]": r"\1 ",
    r"^(\d{8})[-:; ]?(\d\d):?(\d\d)(?::?(\d\d))?$": r"\1 \2:\3\4",
    r"^(\d{8}) (\d{6})(\d{3})$": r"\1 \2.\3",
    r"^(.*) (?:上午|오전|午前) ?(\d.*)$": r"\1 \2 AM",
    r"^(.*) (?:下午|오후|午後) ?(\d.*)$": r"\1 \2 PM",
    r"^(.*\d) (\d\d?:\d\d.*) (\d{4})$": r"\1 \3 \2",
    r"^(\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?),? (.*\d{4}.*)$": r"\2 \1",
    r"^(\d\d[A-Za-z]{3}\d{4}):(.*)$": r"\1 \2",
    r"^(\d{4}-\d\d-\d\d)[ T](\d\d)$": r"\1 \2:00",
    r"^(\d{4}-\d\d-\d\d)(?:Z|[-+]\d\d:\d\d)$": r"\1",
    r"^(.*\d{4}.*?) (?:-|–|to) .*\d{4}.*$": r"\1",
}
"""Rarer spellings, and how each becomes a date followed by a clock. A range stands for its start."""
_CELLS_JUDGED = 500
_ZONE_HOURS = {
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "GMT": 0, "BST": 1,
    "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "WET": 0, "WEST": 1, "AEST": 10, "AEDT": 11,
}  # fmt: skip


def looks_like_time(cell: str) -> bool:
    for pattern, replacement in _REARRANGEMENTS.items():
        cell = re.sub(pattern, replacement, cell)
    stamp = re.match(_STAMP, cell)
    return take_apart(stamp["date"] if stamp else cell) is not None


def clock_like(sample: list[str]) -> bool:
    """Whether most cells are times of day, such as 9:30, 9 AM or 18.00.00."""
    pattern = r"(?:[01]?\d|2[0-4])(?:[:h][0-5]\d.{0,20}|\.[0-5]\d\.[0-5][05]| ?[AaPp][Mm]|\s[-–]\s\d\d?)"
    return sum(bool(re.fullmatch(pattern, cell)) for cell in sample) > 0.8 * len(sample)


def parse_times(cells: Cells, column: str, notes: Notes) -> Ints:
    """Returns each cell as microseconds since 1970, or NO_TIME where it is not a time."""
    if notes.settings.time_format:
        return _formatted(cells, notes.settings.time_format)
    if len({chunk.type for chunk in cells.chunks}) == 1 and getattr(cells.chunks[0].type, "tz", None):
        stamps = pa.chunked_array(cells.chunks)
        stamps = stamps.cast(pa.timestamp("us", stamps.type.tz), safe=False)
        local = _micros(pc.local_timestamp(stamps))
        return _one_axis(local, local - _micros(stamps), column, notes)
    if (times := _iso(cells)) is not None:
        return times
    return _written(cells, column, notes)


def _micros(stamps: pa.Array | pa.ChunkedArray) -> Ints:
    return np.asarray(stamps.cast(pa.int64()).fill_null(NO_TIME))


def _iso(cells: Cells) -> Ints | None:
    """The quick way, where every cell is typed or in ISO form, and needs no thought about offsets or eras."""
    if cells.sample and min(cells.sample) >= str(FIRST_BUDDHIST_YEAR):
        return None
    in_utc = all(cell.endswith(("Z", "+00:00")) for cell in cells.sample)
    kind = pa.timestamp("us", "UTC" if in_utc else None)
    with suppress(pa.ArrowInvalid):
        # A cast that fails is slow, so the sample goes first.
        pa.array([cell[:26] for cell in cells.sample if not in_utc], pa.string()).cast(kind)
        if not in_utc or matches(cells.text(), r"^\d{4}-.*(?:Z|\+00:00)$").all():
            stamps = (chunk if pa.types.is_temporal(chunk.type) else chunk.cast(pa.string()) for chunk in cells.chunks)
            return np.concatenate([_micros(chunk.cast(kind, safe=False)) for chunk in stamps])
    return None


def _formatted(cells: Cells, pattern: str) -> Ints:
    import pandas as pd

    codes, texts = cells.coded
    try:
        stamps = pd.to_datetime(texts.to_pylist(), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ask(f"{pattern!r} is not a time format: {error}.", "time_format", {"Guess the format": None}) from error
    times: Ints = stamps.as_unit("us").asi8[codes]
    return times


def _written(cells: Cells, column: str, notes: Notes) -> Ints:
    rules = {old: new for old, new in _REARRANGEMENTS.items() if any(re.match(old, cell) for cell in cells.sample)}
    halves = [half for _, half in in_parallel(partial(_split, rules=rules), cells.text().fill_null("").chunks)]
    dates, clocks = (pa.chunked_array(half).unify_dictionaries().combine_chunks() for half in zip(*halves, strict=True))
    days = parse_dates(dates.dictionary.to_pylist(), column, notes)
    return with_clock(np.where(days == NO_TIME, NO_TIME, days * DAY)[dates.indices.to_numpy()], clocks, column, notes)


def _split(cells: pa.Array, rules: dict[str, str]) -> tuple[pa.Array, ...]:
    """The date and the clock of each cell, as dictionaries: each of the two takes few distinct values."""
    if rules or 2 * len(cells[:_CELLS_JUDGED].unique()) < _CELLS_JUDGED:
        encoded = cells.dictionary_encode()
        return tuple(half.take(encoded.indices) for half in _halves(encoded.dictionary, rules))
    return _halves(cells, rules)


def _halves(cells: pa.Array, rules: dict[str, str]) -> tuple[pa.Array, pa.Array]:
    texts = pc.utf8_trim(cells, " \t\u00a0'")
    for old, new in rules.items():
        texts = pc.replace_substring_regex(texts, old, new)
    packed = Packed.of(texts)
    codes, shapes = packed.shapes()
    starts, stops = np.array([_gap(shape.encode()) for shape in shapes], np.int32).reshape(-1, 2).T
    dates, clocks = (half.dictionary_encode() for half in packed.around(starts.take(codes), stops.take(codes)))
    midnight = pc.if_else(pc.equal(clocks.dictionary, ""), "0", clocks.dictionary)
    return dates, pa.DictionaryArray.from_arrays(clocks.indices, midnight, safe=False)


def _gap(shape: bytes) -> tuple[int, int]:
    """Where the date ends and the clock begins."""
    stamp = re.match(_STAMP.encode(), shape)
    return (stamp.end("date"), stamp.start("clock")) if stamp else (len(shape), len(shape))


def with_clock(dates: Ints, clocks: pa.DictionaryArray, column: str, notes: Notes) -> Ints:
    """Adds written times of day, with any offsets from UTC, to dates."""
    parts = pc.extract_regex(clocks.dictionary, _CLOCK)

    def text(name: str) -> pa.Array:
        return pc.utf8_upper(pc.struct_field(parts, name).fill_null(""))

    def number(digits: pa.Array) -> Ints:
        return np.asarray(pc.utf8_lpad(digits, 1, "0").cast(pa.int64()))

    hour, minute, second = (number(text(name)) for name in ("hour", "minute", "second"))
    valid = flags(parts.is_valid()) & (hour <= 24) & (minute < 60) & (second <= 60)
    morning, evening = (flags(pc.equal(text("half"), half)) for half in "AP")
    hour = np.where(morning | evening, hour % 12 + 12 * (evening | (hour > 12)), hour)
    fraction = number(pc.utf8_rpad(pc.utf8_slice_codeunits(text("fraction"), 0, 6), 6, "0"))
    micros = hour * HOUR + minute * MINUTE + second * SECOND + fraction
    offsets = number(text("hours")) * HOUR + number(text("minutes")) * MINUTE
    offsets[flags(pc.equal(text("sign"), "-"))] *= -1
    # A lone abbreviation may mean several zones, and needs no converting; a pair marks a change of daylight saving.
    if len(zones := set(text("zone").unique().to_pylist()) & set(_ZONE_HOURS)) > 1:
        for zone in zones:
            offsets[flags(pc.equal(text("zone"), zone)) & (offsets == 0)] = _ZONE_HOURS[zone] * HOUR
    rows = clocks.indices.to_numpy()
    local = np.where(valid[rows] & (dates != NO_TIME), dates + micros[rows], NO_TIME)
    return _one_axis(local, offsets[rows], column, notes)


def _one_axis(local: Ints, offsets: Ints, column: str, notes: Notes) -> Ints:
    known = local != NO_TIME
    if not offsets[known].any():
        return local
    choice = notes.guesses["offsets"] = notes.settings.offsets or ("utc" if (local[known] % DAY).any() else "local")
    if choice == "local":
        message = f"{column!r} has offsets from UTC. Its local dates and times were kept as written."
        notes.tell("utc_offsets", message, fix("Convert to UTC", offsets="utc"), column=column)
        return local
    message = f"{column!r} has offsets from UTC. Its times were converted to UTC."
    notes.tell("utc_offsets", message, fix("Keep local times", offsets="local"), column=column)
    return np.where(known, local - offsets, NO_TIME)
