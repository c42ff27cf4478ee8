import pytest

from tests.reading import mended, messages_of, reading_of, refusal_of, rows_of

HEAD = "Date,Open,Close\n"
BODY = "2020-01-13,1.5,10\n2020-01-14,2.5,20\n2020-01-15,3.5,30\n"
ROWS = [("2020-01-13", 1.5, 10), ("2020-01-14", 2.5, 20), ("2020-01-15", 3.5, 30)]
CLEAN = HEAD + BODY
QUIET = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "end-of-file mark": CLEAN + "\x1a",
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n  \n,,\n"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  " + CLEAN.replace(",", "    ").replace("\n", " \n  "),
    "quoted": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": HEAD + BODY.replace("\n", ",\n"),
    "trailing separator in header": HEAD.replace("\n", ",,\n") + BODY,
    "empty columns": "," + CLEAN.replace(",", ",,").replace("\n", "\n,"),
    "commented header": "# " + CLEAN,
    "each line in quotes": '"' + CLEAN.strip().replace("\n", '"\r\n"') + '"',
    "commented header and spaces": "# " + CLEAN.replace(",", "  "),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
}
TOLD = {
    "title": ("Prices of Acme, Inc.\n\n" + CLEAN, "line 1"),
    "padded title": ("Prices,,\n,,\n" + CLEAN, "line 1"),
    "details": ("Source,Acme\nExported,2020-02-01\nRows,3\n\n" + CLEAN, "3 lines"),
    "dated title": ("2020-02-01,,\n" + CLEAN, "line 1"),
    "many comments": ("# note 1, of 2; or 3\n" * 400 + CLEAN, "400 lines"),
    "declared separator": ("sep=;\n" + CLEAN.replace(",", ";"), "line 1"),
    "units": (HEAD + ",USD,USD\n" + BODY, "line 2"),
    "bracketed units": (HEAD + "[date],[a],[b]\n" + BODY, "line 2"),
    "groups": (",Prices,\n" + CLEAN, "line 1"),
    "details under the header": (HEAD + "Unit:,a,b\nMultiplier:,1,1\nSource:,x,y\n" + BODY, "3 lines"),
    "codes under the header": (HEAD + "Transform:,5,2\n" + BODY, "line 2"),
    "markdown": ((HEAD + "---,---,---\n" + BODY).replace(",", "|").replace("\n", "|\n"), "line 2"),
    "code fence": ("```csv\n" + CLEAN + "```\n", "line 6"),
    "total": (CLEAN + "Total,7.5,60\n", "line 5"),
    "unlabelled total": (CLEAN + ",7.5,60\n", "line 5"),
    "notes": (CLEAN + "\nSource: us, them, others, and more\nAs of 2020-02-01\n", "line 6"),
    "second table": (CLEAN + "\nDividends\nDate,Amount\n2020-01-20,0.1\n", "line 7"),
    "second table, same header": (CLEAN + "\nWeighted\n" + HEAD + BODY.replace("5", "7"), "line 7"),
    "wider second table": (CLEAN + "\nDate,A,B,C\n2020-01-20,1,2,3\n", "line 6"),
    "repeated header": (HEAD + BODY.replace("\n", "\n" + HEAD, 1), "line 3"),
    "subtotal": (HEAD + BODY.replace("20\n", "20\nSubtotal,4,30\n"), "line 4"),
}  # fmt: skip


@pytest.mark.parametrize("name", QUIET)
def test_ways_of_saving_read_alike_without_a_word(name):
    reading = reading_of(QUIET[name])
    assert (rows_of(reading), list(reading.frame), reading.settings.time) == (ROWS, ["Open", "Close"], "Date")
    assert not reading.findings


@pytest.mark.parametrize("name", TOLD)
def test_what_surrounds_the_table_is_left_out_and_named(name):
    content, place = TOLD[name]
    reading = reading_of(content)
    assert (rows_of(reading), list(reading.frame)) == (ROWS, ["Open", "Close"])
    assert place in messages_of(reading)
    again = reading_of(content, guess=False, **reading.settings.model_dump(exclude={"path"}))
    assert (rows_of(again), again.settings) == (ROWS, reading.settings)


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        (BODY, ["column_2", "column_3"], 3),
        ("Prices\n" + BODY, ["column_2", "column_3"], 3),
        ("Date,1,5\n" + BODY, ["1", "5"], 3),
        ("Date,2030,2040\n" + BODY, ["2030", "2040"], 3),
        (",Open,Close\n" + BODY, ["Open", "Close"], 3),
        ("Open,Close\n" + BODY, ["Open", "Close"], 3),
        ("Date,Price,Price\n" + BODY, ["Price", "Price_2"], 3),
        ('Date,"Open\nprice",Close\n' + BODY, ["Open price", "Close"], 3),
        ("Date,Prices,\n,Open,Close\n" + BODY, ["Open", "Close"], 3),
        ("0,1,2\n5,1.5,7\n3,2.5,8\n", ["0", "1", "2"], 2),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", ["column_1", "column_2", "column_3"], 2),
        ('"a" "b"\n"1" 4.5 7\n"2" 5.5 9\n', ["column_1", "a", "b"], 2),
        ('"Date" "x"\n"4" 2020-01-13 7\n"9" 2020-01-14 9\n', ["column_1", "x"], 2),
        ("a;b\n14;4,5;7\n9;5,5;9\n", ["column_1", "a", "b"], 2),
        ("Date        Adj Close  Lot size\n" + BODY.replace(",", "     "), ["Adj Close", "Lot size"], 3),
        ("x\n1.5\n2.5\n", ["x"], 2),
        ("x,y\n1,2\n", ["x", "y"], 1),
        ("colour,size\nred,big\nblue,small\n", ["colour", "size"], 2),
        ("name,a,b\nnone yet,,\nx,1,2\ny,3,5\nlast,NA,NA\n", ["name", "a", "b"], 4),
        ("name,a,b\nx,1,2\ny,3,5\nTotal,4,7\n", ["name", "a", "b"], 2),
        ("name,a,b\nx,1,2\ny,3,5\n,4,7\n", ["name", "a", "b"], 2),
        ("a,b\n1,2\n3,5\nSum,7\n", ["a", "b"], 2),
        ("Rows,2\n\na,b\n1,2\n3,5\n", ["a", "b"], 2),
        ("mass,speed\nkg,m/s\n1,2\n3,5\n", ["mass", "speed"], 2),
        ("title,tags,n\nA,x|y,1\nB,z|w,2\n", ["title", "tags", "n"], 2),
        ('text,n\n"one, two\nthree",1\n"say ""hi""",2\n5" nail,3\n', ["text", "n"], 3),
    ],
)
def test_names_and_rows(content, names, rows):
    frame = reading_of(content).frame
    assert (list(frame), len(frame)) == (names, rows)


def test_a_long_preamble_does_not_choose_the_separator():
    preamble = "".join(f"Station {number} at 52.5 13.4\n" for number in range(120))
    frame = reading_of(preamble + "a;b\n" + "1,5;2\n" * 700).frame
    assert (list(frame), len(frame), frame.a[0]) == (["a", "b"], 700, 1.5)


def test_lines_are_counted_past_blank_lines_and_cells_of_several_lines():
    lines = ["Title", "", "n,text,x"] + [f"{n},a,{n}.5" for n in range(6000)]
    lines[2000] = '1997,"two\nlines",0.5'
    lines[3000] += "\n"
    lines[5000] = "4997,a,about 3"
    assert "line 5003" in messages_of(reading_of("\n".join(lines)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (HEAD, "no data rows"),
        (bytes(range(256)) * 20, "binary"),
        ("<!DOCTYPE html><p>Sign in</p>", "web page"),
        ('[{"a": 1},', "JSON"),
        ("Dear reader\nthis is a letter\nof no use\n", "no numeric column"),
        (CLEAN + "2020-01-16,1,234.5,40\n", "line 5"),
        ("Date,Price\n2020-01-13,1,5\n2020-01-14,2,5\n", "lines 2 and 3"),
        (HEAD + BODY.replace("1.5", '"1.5'), "Line 2 opens a quotation"),
        (b"\x1f\x8b\x08\x00cut", "damaged"),
        (b"PAR1 cut", "damaged"),
        (b"PK\x03\x04cut", "damaged"),
    ],
)
def test_bad_files_are_refused_with_the_cause(content, cause):
    assert cause in str(refusal_of(content))


def test_missing_file(tmp_path):
    assert "gone.csv: the file does not exist" in str(refusal_of(tmp_path / "gone.csv"))


def test_a_line_with_too_many_cells_can_be_left_out():
    content = CLEAN + "2020-01-16,1,234.5,40\n"
    error = refusal_of(content)
    assert error.preview.lines == content.splitlines()
    reading = reading_of(content, **mended(error.fixes[0]))
    assert rows_of(reading) == ROWS
    assert "line 5" in messages_of(reading)


def test_a_short_line_is_kept_and_named():
    reading = reading_of(CLEAN + "2020-01-16,4.5")
    assert rows_of(reading)[-1] == ("2020-01-16", 4.5, None)
    assert "line 5" in messages_of(reading)


def test_the_second_table_can_be_chosen():
    content = TOLD["second table"][0]
    second = next(finding for finding in reading_of(content).findings if finding.code == "second_table")
    assert rows_of(reading_of(content, **mended(second.fixes[0]))) == [("2020-01-20", 0.1)]


def test_guesses_can_be_overridden():
    assert rows_of(reading_of(CLEAN, last_line=3)) == ROWS[:2]
    assert list(reading_of(CLEAN.replace(",", ":"), separator=":").frame) == ["Open", "Close"]
    assert len(reading_of("a,b\nc,d\n", header_line=0).frame) == 2
    assert list(reading_of("a,b\nc,d\n1,2\n", header_line=1, header_rows=2).frame) == ["a c", "b d"]
    assert list(reading_of("Preis €\n1\n".encode("iso8859-15"), encoding="iso8859-15").frame) == ["Preis €"]
    assert refusal_of("é,b\n1,2\n".encode("cp1252"), encoding="utf-8").key == "data.encoding"


@pytest.mark.parametrize(
    ("header", "encoding"),
    [("Fecha;Año;Último", "cp1252"), ("Data;Najwyższy;Zamknięcie", "cp1250"), ("Дата;Цена;Объём", "cp1251"),
     ("日期;开盘价;收盘价", "gbk"), ("日付;始値;終値", "cp932"), ("日期;開盤價;收盤價", "big5")],
)  # fmt: skip
def test_encodings(header, encoding):
    assert list(reading_of(f"{header}\n{BODY.replace(',', ';')}".encode(encoding)).frame) == header.split(";")[1:]


@pytest.mark.parametrize("content", ["Date Open Adj Close\n" + BODY.replace(",", " "), "Date,Close\n" + BODY])
def test_a_header_that_fits_no_row_is_asked_about_and_the_advice_works(content):
    error = refusal_of(content)
    assert error.key == "data.header_line"
    assert rows_of(reading_of(content, **mended(error.fixes[0]))) == ROWS


@pytest.mark.parametrize("more", ["", "M,FR\t: \t: \t: \n"])
def test_periods_across_the_top_of_a_single_row_of_values(more):
    reading = reading_of("freq,geo\\TIME_PERIOD\t2018-01 \t2018-02 \t2018-03 \nM,DE\t1.5 \t2.5 \t3.5 p\n" + more)
    assert [(row[0], row[-1]) for row in rows_of(reading) if "M,DE" in row] == [
        ("2018-01-01", 1.5), ("2018-02-01", 2.5), ("2018-03-01", 3.5),
    ]  # fmt: skip
    assert not more or list(reading.symbol.categories) == ["M,DE", "M,FR"]
