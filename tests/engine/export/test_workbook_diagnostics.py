import pandas as pd

from engine.export.files import write_results
from engine.export.workbook import write_workbook
from engine.scoring.evaluation import evaluation_of
from engine.workflow.diagnostics import Diagnostics
from tests.building import plain, prepared_of, run


def test_the_workbook_has_the_diagnostics_that_the_csv_files_have(tmp_path):
    frame = plain(300).assign(y=lambda rows: (rows["y"] > rows["y"].median()).map({True: "yes", False: "no"}))
    prepared = prepared_of(frame, models=[{"kind": "logistic"}], split={"strategy": "kfold", "shuffle": True})
    evaluation = evaluation_of(run(prepared))
    diagnostics = Diagnostics(evaluation, prepared.table)
    write_results(evaluation, tmp_path / "out", diagnostics=diagnostics)
    write_workbook(evaluation, tmp_path / "book.xlsx", predictions=False, diagnostics=diagnostics)
    sheets = pd.read_excel(tmp_path / "book.xlsx", sheet_name=None, engine="calamine")
    for name in ("decisions", "lift", "segments", "drift", "coefficients"):
        expected = pd.read_csv(tmp_path / "out" / f"{name}.csv").replace("^'", "", regex=True)
        pd.testing.assert_frame_equal(sheets[name.capitalize()], expected, check_dtype=False)
