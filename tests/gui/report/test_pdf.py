import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import main
from engine.core.progress import Progress
from engine.export.subject import Subject
from engine.scoring.evaluation import evaluation_of
from engine.study.toml import save_study, study_from_text
from engine.workflow.holdout import open_holdout
from engine.workflow.pipeline import evaluate
from gui.report.headless import write_pdf
from gui.report.layout import blocks, styles
from gui.report.layout.marks import Words
from gui.report.layout.pages import lay_out
from gui.report.sections import reproduce
from tests.building import prepared_of
from tests.engine.export.studies import OPTIONS, panel, plain, plain_study, run, timed_study
from tests.quantities import opened, sales

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler reads the PDFs")


def poppler(*arguments):
    return subprocess.run(arguments, capture_output=True, encoding="utf-8", check=True).stdout


def pages_of(path):
    return [" ".join(page.split()) for page in poppler("pdftotext", "-raw", path, "-").split("\f")[:-1]]


def report(study, folder, picks=()):
    prepared, evaluation = run(study)
    looks = [open_holdout(prepared, evaluation, pick, True, OPTIONS) for pick in picks]
    write_pdf(prepared, evaluation, looks[-1] if looks else None, Progress(), folder / "report.pdf")
    return pages_of(folder / "report.pdf"), evaluation


def test_page_one_stands_alone_and_the_rest_is_numbered_vector_pages(tmp_path):
    pages, evaluation = report(timed_study(panel(tmp_path)), tmp_path)
    for expected in (
        "Predicting the return of price",
        evaluation.verdict.headline,
        "Holdout: sealed",
        "What to do next",
    ):
        assert expected in pages[0]
    assert f"{evaluation.scores.skill('ridge'):.1%}"[:-2] in pages[0]
    assert all(f"Page {number} of {len(pages)}" in page for number, page in enumerate(pages, 1))
    whole = " ".join(pages)
    assert evaluation.results.info.data_hash in whole
    assert "1 variant" in whole
    assert str(tmp_path) not in whole
    assert not re.search("no_change|train_mean|MAPE|Seasonal naive|`", whole.partition("The study file")[0])
    assert all(re.search(rf"predicted and actual · \w+ \({why}\)", whole) for why in ("typical", "best", "worst"))
    assert "(A4)" in poppler("pdfinfo", tmp_path / "report.pdf")
    assert " image " not in poppler("pdfimages", "-list", tmp_path / "report.pdf")


def test_a_leak_is_on_page_one_and_marks_every_page_whatever_is_left_out(tmp_path):
    split = {"strategy": "kfold", "folds": 3, "purge": False}
    chosen = {"omit": ["findings", "charts", "timeline"], "paper": "letter"}
    pages, evaluation = report(timed_study(panel(tmp_path), split=split, report=chosen), tmp_path)
    assert all(each.message in pages[0] for each in evaluation.results.findings if each.severity == "leak")
    assert all("Leaky run" in page for page in pages)
    assert "The timeline" not in " ".join(pages)
    assert "(letter)" in poppler("pdfinfo", tmp_path / "report.pdf")


def test_a_second_look_is_on_page_one_and_trading_and_stress_periods_follow(tmp_path):
    split = {"strategy": "periods", "periods": [{"name": "Spring", "start": "2020-03-01", "end": "2020-04-15"}]}
    study = timed_study(
        panel(tmp_path), "direction", models=[{"kind": "logistic"}, {"kind": "knn"}], split=split, trading={}
    )
    pages, _ = report(study, tmp_path, ["logistic", "knn"])
    assert "opened 2 times" in pages[0] and "and buy-and-hold" in pages[0]
    for expected in ("Stress period: Spring", "hindsight", "Buy and hold", "confusion matrix"):
        assert expected in " ".join(pages)


def test_page_one_of_a_forecast_has_a_typical_fan_and_what_was_known_ahead(tmp_path):
    prepared = prepared_of(
        sales(3, 60),
        question="forecast",
        features={"price": "price"},
        kind="future_value",
        horizon="1..3 bars",
        preparation={"known_ahead": ["promo"]},
    )
    write_pdf(prepared, evaluate(prepared, OPTIONS, Progress()), None, Progress(), tmp_path / "report.pdf")
    first_page, *rest = pages_of(tmp_path / "report.pdf")
    assert all(text in first_page for text in ("(typical)", "90% interval", "Known ahead promo"))
    assert "These are the predictions 1 month ahead" in " ".join(rest)


def test_a_baseline_that_was_picked_is_not_set_against_itself_and_sales_have_no_bars(tmp_path):
    prepared = opened(sales(3, 96))
    evaluation = evaluate(prepared, OPTIONS, Progress())
    assert evaluation.scores.best_baseline == "smoothing"
    holdout = open_holdout(prepared, evaluation, "smoothing", True, OPTIONS)
    write_pdf(prepared, evaluation, holdout, Progress(), tmp_path / "report.pdf")
    text = " ".join(pages_of(tmp_path / "report.pdf")).partition("The study file")[0]
    assert "is ahead of the best baseline" in text and "running gain" in text
    assert not re.search(r"smoothing is ahead of|smoothing: running gain|too few test rows|\d bars?\b", text)


def test_a_stopped_run_and_one_whose_fits_all_failed_say_so(tmp_path):
    prepared, evaluation = run(timed_study(panel(tmp_path), models=[{"kind": "knn", "params": {"n_neighbors": 999}}]))
    write_pdf(prepared, evaluation, None, Progress(), tmp_path / "failed.pdf")
    first_page = pages_of(tmp_path / "failed.pdf")[0]
    assert "knn failed in 6 of 6 fits" in first_page and re.search(r"k-NN Failed", first_page)
    pending = tuple(replace(model, status=model.status * 0) for model in evaluation.results.models)
    write_pdf(
        prepared, evaluation_of(replace(evaluation.results, models=pending)), None, Progress(), tmp_path / "stopped.pdf"
    )
    assert all("Unfinished run" in page for page in pages_of(tmp_path / "stopped.pdf"))


def test_names_and_notes_stay_text(tmp_path):
    symbols, chosen = ["<b>BTC</b>", "Сбербанк", "Ελλάδα&amp;"], {"title": "<i>Q1</i>", "notes": "a <br> b"}
    pages, _ = report(timed_study(panel(tmp_path, symbols), report=chosen), tmp_path)
    assert all(text in pages[0] for text in chosen.values())
    assert all(symbol in " ".join(pages) for symbol in symbols)


def test_many_symbols_are_sampled_unless_all_are_asked_for(tmp_path):
    symbols = [f"S{number:03}" for number in range(110)]
    prepared, evaluation = run(timed_study(panel(tmp_path, symbols, 80), report={"omit": ["charts"]}))
    write_pdf(prepared, evaluation, None, Progress(), tmp_path / "some.pdf")
    assert "Its 10 worst" in " ".join(pages_of(tmp_path / "some.pdf"))
    study = prepared.study.changed({"report.every_symbol": True})
    write_pdf(
        prepared,
        replace(evaluation, results=replace(evaluation.results, study=study)),
        None,
        Progress(),
        tmp_path / "all.pdf",
    )
    with_rows = [page for page in pages_of(tmp_path / "all.pdf") if re.search(r"S\d{3} -?[\d.]+%", page)]
    assert len(with_rows) > 1
    assert all("Symbol " in page for page in with_rows)
    assert set(re.findall(r"(S\d{3}) -?[\d.]+%", " ".join(with_rows))) == set(symbols)


def test_the_printed_study_is_the_study(tmp_path):
    prepared, evaluation = run(
        plain_study(plain(tmp_path), "worth", models=[{"kind": "ridge", "tune": {"alpha": [1, 9]}}])
    )
    listing = list(reproduce.blocks(Subject(evaluation, None, prepared.table)))[-1]
    assert tomllib.loads(listing.text)["data"]["path"] == "plain.csv"
    assert study_from_text(listing.text, tmp_path) == prepared.study


def test_the_command_needs_no_screen_and_its_report_goes_with_its_run(tmp_path, monkeypatch, request):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    save_study(plain_study(plain(tmp_path), "worth"), tmp_path / "study.toml")
    arguments = ["run", str(tmp_path / "study.toml"), "--out", str(tmp_path / "out"), "--jobs", "2"]
    subprocess.run([sys.executable, request.config.rootpath / "main.py", *arguments, "--pdf"], check=True)
    first_page = pages_of(tmp_path / "out" / "report.pdf")[0]
    assert "Ridge beats" in first_page and "Ridge: predicted and actual" in first_page
    assert main.main(arguments) == 0
    assert not (tmp_path / "out" / "report.pdf").exists()


words = st.text("ab W\n", max_size=400)
tables = st.integers(1, 14).flatmap(
    lambda columns: st.builds(
        blocks.TableBlock,
        st.lists(words, min_size=columns, max_size=columns),
        st.lists(st.tuples(words, *[st.just("-1,234.5")] * (columns - 1)), max_size=20),
    )
)
any_block = st.one_of(
    tables,
    st.builds(blocks.Paragraph, words, introduces=st.booleans()),
    st.builds(blocks.Heading, words, st.booleans()),
    st.builds(blocks.Callout, words, words),
    st.builds(blocks.Facts, st.lists(st.tuples(words, words), max_size=4)),
    st.builds(blocks.Listing, words),
)


@settings(suppress_health_check=list(HealthCheck))
@given(st.lists(any_block, max_size=12))
def test_no_text_leaves_the_margins(some):
    laid, ruler = lay_out(some, "Title", "", "a4", Progress()), styles.TextRuler()
    width, height = laid.size
    for left, top, strip in (placed for page in laid.pages for placed in page[:-1]):
        for mark in (mark for mark in strip.marks if isinstance(mark, Words)):
            assert left + mark.x + ruler.width(mark.text, mark.style) <= width - 60
            assert top + mark.y + mark.style.line_height <= height - 70
