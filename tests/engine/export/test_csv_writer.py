import csv
import io

import pyarrow as pa
import pytest

from engine.export.csv_writer import write_stream


@pytest.mark.parametrize("encoded", [False, True])
@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_every_layout_of_text_is_quoted_and_kept_from_being_a_formula(kind, encoded):
    column = pa.array(["=skipped", "plain", "a, b", None, "-1.5", "=1+1"], kind)
    column = (column.dictionary_encode() if encoded else column)[1:]
    write_stream([pa.table({"text": column, "row": range(5)})], file := io.BytesIO())
    cells = [line[0] for line in csv.reader(io.StringIO(file.getvalue().decode()))]
    assert cells == ["text", "plain", "a, b", "", "-1.5", "'=1+1"]
