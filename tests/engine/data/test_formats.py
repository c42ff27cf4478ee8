import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime, time

import pandas as pd
import pytest
import xlsxwriter

from engine.core.progress import Progress, Stopped
from engine.data.base import limits
from engine.data.files import sources
from engine.data.reader import read
from engine.study.data import DataSettings
from tests.reading import assert_same, messages_of, reading_of, refusal_of, rows_of, saved, table_of

FRAME = pd.DataFrame(
    {
        "Date": pd.to_datetime(["2020-01-13", "2020-01-14"] * 2),
        "Ticker": ["0700", "0700", "NA", "NA"],
        "Close": [1.234, 0.1 + 0.25, None, 1e-9],
        "Volume": [1, 2, 3, 4],
        "Side": ["buy", "sell", None, "buy"],
    }
)
TEXT = FRAME.to_csv(index=False).encode()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(sheets, corner=(0, 0)):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(corner[0] + index, corner[1], row)
    return data.getvalue()


def open_document(rows):
    def cell(value):
        if isinstance(value, datetime):
            return f'<table:table-cell office:value-type="date" office:date-value="{value.date()}"/>'
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return (
            "<table:table-cell/>"
            if value is None
            else f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        )

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    sheet = f'<office:spreadsheet><table:table table:name="A">{body}</table:table></office:spreadsheet>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content><office:body>{sheet}</office:body></office:document-content>",
        }
    )


def feather():
    FRAME.to_feather(data := io.BytesIO())
    return data.getvalue()


CELLS = [list(FRAME), *FRAME.astype(object).where(FRAME.notna(), None).to_numpy().tolist()]
FILES = {
    "gz": lambda: gzip.compress(TEXT),
    "bz2": lambda: bz2.compress(TEXT),
    "xz": lambda: lzma.compress(TEXT),
    "zip": lambda: zipped({"data/a.csv": TEXT, "__MACOSX/._a.csv": b"\0", "notes.csv": "key,meaning\na,b\n"}),
    "parquet": FRAME.to_parquet,
    "parquet with an index": lambda: FRAME.astype({"Side": "category"}).set_index(["Ticker", "Date"]).to_parquet(),
    "parquet in a zone": lambda: FRAME.assign(Date=FRAME.Date.dt.tz_localize("Asia/Tokyo")).to_parquet(),
    "parquet with periods": lambda: FRAME.assign(Date=FRAME.Date.dt.to_period("D")).to_parquet(),
    "parquet with row numbers": lambda: FRAME.set_axis([7, 3, 5, 1]).to_parquet(),
    "packed parquet": lambda: gzip.compress(FRAME.to_parquet()),
    "feather": feather,
    "xlsx": lambda: workbook({"About": [["Prices"], ["Rows", 4]], "Empty": [], "Data": [["Title"], *CELLS]}, (2, 1)),
    "zipped xlsx": lambda: zipped({"a.xlsx": workbook({"Data": CELLS})}),
    "ods": lambda: open_document(CELLS),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_table_whatever_its_extension(kind):
    assert_same(table_of(FILES[kind]()), table_of(TEXT))


def test_a_sheet_can_be_chosen_and_its_rows_are_named():
    content = workbook({"Big": CELLS, "Small": [["x"], [1.5], ["oops"], [2.5]]}, (2, 1))
    reading = reading_of(content, sheet="small")
    assert rows_of(reading) == [(1.5,), (None,), (2.5,)]
    assert "row 5" in messages_of(reading)
    assert refusal_of(content, sheet="Other").key == "data.sheet"


def test_a_sheet_of_true_numbers_beside_decimal_commas():
    content = workbook({"A": [["Date", "Time", "a", "b"], [datetime(2020, 1, 2), time(9, 30), 1.234, "1,5%"]]})
    assert rows_of(reading_of(content)) == [("2020-01-02T09:30:00", 1.234, 1.5)]


def test_parquet_with_a_header_of_two_rows():
    wide = FRAME.pivot(index="Date", columns="Ticker", values=["Close", "Volume"])
    assert_same(table_of(wide.to_parquet()), table_of(TEXT, types={"Side": "skip"}))


def test_one_symbol_a_file():
    first = saved("Date,Close\n2020-01-13,1.5\n2020-01-14,oops\n2020-01-15,2\n", "prices/BRK.B.csv")
    second = saved(gzip.compress(b"Title\nDATE;CLOSE\n13.01.2020;2.5\n"), "prices/0700.csv.gz")
    saved("Downloaded by hand\n", "prices/readme.txt")
    for table in (table_of(first.parent), table_of(first, more_paths=[str(second)])):
        assert (table.symbols, table.frame.Close[0], len(table)) == (("0700", "BRK.B"), 2.5, 4)
        assert "line 3 of BRK.B.csv" in messages_of(table)
    assert "readme.txt" in messages_of(table_of(first.parent))
    assert table_of(first.parent, member="0700.csv.gz").symbols == ("",)


def test_files_keep_their_own_decimal_marks_and_date_orders():
    folder = saved("Date,Close\n01/02/2020,1.5\n01/13/2020,1.25\n", "mixed/A.csv").parent
    saved("Date;Close\n01.02.2020;2,5\n13.02.2020;2,25\n", "mixed/B.csv")
    assert "mixes" in str(refusal_of(folder))
    saved("Date;Close\n2020-02-01;2,5\n2020-02-13;2,25\n", "mixed/B.csv")
    assert list(table_of(folder).frame.Close) == [1.5, 1.25, 2.5, 2.25]


def test_files_that_name_their_symbols_or_their_one_value():
    by_day = zipped({f"{day}.csv": f"Date,Ticker,x\n{day},A,1\n{day},B,2\n" for day in ("2020-01-13", "2020-01-14")})
    assert table_of(by_day).symbols == ("A", "B")
    series = table_of(zipped({f"{name}.csv": f"DATE,{name}\n2020-01-13,1\n2020-01-14,2\n" for name in ("GDP", "CPI")}))
    assert (series.symbols, list(series.frame)) == (("CPI", "GDP"), ["value"])


@pytest.mark.parametrize(
    ("limit", "value", "kind"),
    [("FILE_BYTES", 50, "gz"), ("UNPACKED_BYTES", 100, "zip"), ("UNPACKED_BYTES", len(TEXT) - 1, "gz"),
     ("WORKBOOK_BYTES", 100, "xlsx"), ("COLUMNS", 4, "gz"), ("COLUMNS", 4, "parquet"), ("ROWS", 3, "gz"),
     ("CELLS", 19, "parquet"), ("FILES", 1, "zip")],
)  # fmt: skip
def test_limits(monkeypatch, limit, value, kind):
    monkeypatch.setattr(limits, limit, value)
    monkeypatch.setattr(sources, "_ENOUGH_TO_PROJECT", 0)
    assert "past the limit" in str(refusal_of(FILES[kind]()))


def test_progress_rises_and_stop_ends_the_reading():
    settings = DataSettings(path=str(saved("a,b\n" + "1.5,2.5\n" * 1_200_000)))
    shares = []
    read(settings, Progress(lambda share, _: shares.append(share)))
    assert shares == sorted(shares)
    assert 0 < shares[0] < 0.5
    progress = Progress(lambda *_: progress.stop())
    with pytest.raises(Stopped):
        read(settings, progress)


@pytest.mark.parametrize("last", [b"caf\xe9,1.5\n", b"cafe,1.5\xe9\n"])
def test_a_byte_of_another_encoding_far_down_the_file_is_refused(last):
    error = refusal_of(b"name,price\n" + b"bar,12.5\n" * 600_000 + last + b"bar,12.5\n" * 200, encoding="utf-8")
    assert error.key == "data.encoding"
