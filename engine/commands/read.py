"""`foldwise read`: prints a file's table as it was understood."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from engine.data.base.notes import flag
from engine.study.data import AFTER_READING, SEPARATOR_NAMES, DataSettings

if TYPE_CHECKING:
    import pyarrow as pa

    from engine.data.reading import Reading

_CELLS_A_PIECE = 2_000_000
_OPTIONS = [name for name, field in DataSettings.model_fields.items() if field.title and name not in AFTER_READING]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a data file; or several, or a folder: one a symbol")
    parser.add_argument("--plain", action="store_true", help="Does not guess a time or a symbol column.")
    add_reading_options(parser)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `reading_settings` takes."""
    schema = DataSettings.model_json_schema()["properties"]
    options = parser.add_argument_group("reading options", "Each is guessed unless given, and is a key of [data].")
    for name in _OPTIONS:
        shape = schema[name].get("anyOf", [schema[name]])[0]
        options.add_argument(
            flag(name),
            help=schema[name]["description"].replace("%", "%%"),
            choices=shape.get("enum"),
            nargs="*" if shape["type"] == "array" else None,
            metavar="MARK" if name == "decimal" else None if "enum" in shape else name.rpartition("_")[2].upper(),
        )
    for kind, meaning in (("text", "as text"), ("number", "as numbers"), ("skip", "not at all")):
        options.add_argument(flag(kind), action="append", default=[], metavar="COLUMN", help=f"Reads it {meaning}.")
    options.add_argument("--missing", action="append", type=float, metavar="CODE", help="A number that means missing.")


def main(arguments: argparse.Namespace) -> None:
    from engine.data.reader import read
    from engine.export.csv_writer import write_stream

    reading = read(reading_settings(arguments, arguments.files), guess_roles=not arguments.plain)
    for line in _account(reading):
        print(line, file=sys.stderr)
    write_stream(_pieces(reading), sys.stdout.buffer)


def reading_settings(arguments: argparse.Namespace, files: Iterable[str | Path]) -> DataSettings:
    """Returns the settings that read these files with the given options. Raises UserError."""
    from engine.study.study import Study

    given = {name: value for name in (*_OPTIONS, *AFTER_READING) if (value := vars(arguments).get(name)) is not None}
    given["path"] = [str(Path(file).absolute()) for file in files]
    given["types"] = {name: kind for kind in ("text", "number", "skip") for name in getattr(arguments, kind)}
    given["missing_codes"] = {"*": arguments.missing} if arguments.missing else {}
    # A study explains a bad value better than the settings alone can.
    return Study.of({"data": given, "target": {"column": ""}}).data


def _account(reading: Reading) -> Iterator[str]:
    """What was guessed, changed and dropped."""
    import numpy as np

    from engine.core.findings import counted
    from engine.data.base.notes import listed
    from engine.data.health.codes import find_codes

    settings, frame = reading.settings, reading.frame
    words = {character: word for word, character in SEPARATOR_NAMES.items()}
    chosen = settings.model_dump(include=set(_OPTIONS), exclude_defaults=True) | {
        "separator": words.get(settings.separator or "", settings.separator)
    }
    options = ", ".join(
        f"{name} = {list(value) if isinstance(value, tuple) else value!r}"
        for name, value in chosen.items()
        if value or value == 0
    )
    yield f"Read {counted(len(frame), 'row')} with {options}."
    if texts := [repr(name) for name, kind in settings.types.items() if kind == "text"]:
        yield f"Read as text: {listed(texts, most=20)}."
    if missing := [f"{count:,} in {name!r}" for name, column in frame.items() if (count := column.isna().sum())]:
        yield f"Missing cells: {listed(missing, most=20)}."
    findings = list(reading.findings)
    for code in find_codes(frame, np.ones(len(frame), bool)):
        row = int(code.all_rows[0])
        findings.append(
            code.finding(settings, reading.places.name(row), "" if reading.symbol is None else reading.symbol[row])
        )
    yield from (f"{'Warning' if finding.severity == 'warning' else 'Note'}: {finding.message}" for finding in findings)


def _pieces(reading: Reading) -> Iterator[pa.Table]:
    import pyarrow as pa

    from engine.core.arrays import slices
    from engine.core.lengths import time_unit
    from engine.data.build import sorted_rows
    from engine.export.cells import times

    order, frame = sorted_rows(reading), reading.frame
    keys = ["time"] * (reading.time is not None) + ["symbol"] * (reading.symbol is not None)
    names = [*keys, *(f"{name}_2" if name in keys else name for name in frame.columns)]
    columns = [pa.array(values) for values in (reading.symbol, *(frame[name] for name in frame)) if values is not None]
    unit = "" if reading.time is None else reading.step_unit or time_unit(reading.time)
    for piece in slices(len(order), _CELLS_A_PIECE // len(names) + 1):
        rows = order[piece]
        moments = [] if reading.time is None else [times(reading.time[rows], unit)]
        yield pa.table([*moments, *(column.take(rows) for column in columns)], names)
