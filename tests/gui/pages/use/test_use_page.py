from functools import partial

import numpy as np
import pandas as pd
import pytest

from engine.study.toml import save_study
from tests.engine.export.studies import panel, plain, plain_study, read, timed_study
from tests.gui.driving import open_file, settle, visible_text
from tests.gui.mouse import Mouse

read_excel = partial(pd.read_excel, engine="calamine")


def opened(window, study, tmp_path):
    save_study(study, tmp_path / "study.toml")
    open_file(window, tmp_path / "study.toml")
    mouse = Mouse(window)
    mouse.click(window.toolbar.run)
    return mouse


def show_tab(mouse, title):
    tabs = mouse.page.tabs
    (at,) = (at for at in range(tabs.count()) if tabs.tabText(at) == title and tabs.isTabVisible(at))
    mouse.click(tabs, tabs.tabRect(at).center())


def test_three_months_by_mouse(window, answers, tmp_path):
    data = panel(tmp_path, days=400)
    whole = pd.read_csv(data["path"])
    whole[whole["date"] < "2020-11-01"].to_csv(data["path"], index=False)
    study = timed_study(data, models=[{"kind": "ridge", "scope": "pooled"}]).changed({"target.horizon": "3 bars"})
    mouse = opened(window, study, tmp_path)
    mouse.go_to("use")
    assert "Open the holdout first" in visible_text(mouse.page)
    mouse.press("Go to Holdout", mouse.page)
    answers.give("Open the holdout")
    mouse.press("Open the holdout…", mouse.page)
    first = window.document.holdout
    mouse.press("Next: Use", mouse.page)
    page = mouse.page
    shown = page.forecast.table.shown_frame()
    assert list(shown["Rank"]) == [1, 2, 3] and shown["Prediction"].is_monotonic_decreasing
    assert page.forecast.headline.text() == "Predictions from 2020-10-31 to 2020-11-03, for 3 symbols."
    for text, name, reader in (("as CSV", "f.csv", read), ("for Excel", "f.xlsx", read_excel)):
        answers.give(tmp_path / name)
        mouse.press(f"This table {text}…", page)
        assert list(reader(tmp_path / name)["predicted"]) == pytest.approx(list(shown["Prediction"]))
    show_tab(mouse, "Track record")
    assert "No new rows yet" in visible_text(page)

    lines = []
    for month, live_rows in (("2020-12", 3 * 27), ("2021-01", 3 * 58), ("2021-02", 3 * 89)):
        whole[whole["date"] < month].to_csv(tmp_path / f"{month}.csv", index=False)
        answers.give(tmp_path / f"{month}.csv")
        mouse.press("Choose a longer file…", page)
        mouse.press("Score the new rows", page)
        assert f"On {live_rows} live rows, from 2020-11-01" in visible_text(page)
        assert "Worse" not in page.track.headline.text()
        holdout = window.document.holdout
        np.testing.assert_array_equal(holdout.model("ridge").predicted, first.model("ridge").predicted)
        assert "holdout_reused" not in {finding.code for finding in holdout.findings}
        lines.append(page.track.chart.figure.series[-1].y)
    np.testing.assert_allclose(lines[2][5 : len(lines[0])], lines[0][5:])
    show_tab(mouse, "Forecast")
    assert "to 2021-02-03" in page.forecast.headline.text()


def test_a_file_is_scored_and_saved(window, answers, tmp_path):
    study = plain_study(plain(tmp_path), "worth", holdout={"size": "none"})
    mouse = opened(window, study, tmp_path)
    mouse.go_to("use")
    page = mouse.page
    show_tab(mouse, "Score a file")
    (tmp_path / "new.csv").write_text("id,size\n007,1\n")
    answers.give(tmp_path / "new.csv")
    mouse.press("Choose a file…", page)
    assert "lacks the columns 'colour' and 'noise'" in visible_text(page)
    (tmp_path / "new.csv").write_text("id,size,colour,noise\n007,1,red,0\n=A1,2,mauve,0\n")
    answers.give(tmp_path / "new.csv")
    mouse.press("Choose a file…", page)
    assert "Scored 2 rows" in visible_text(page) and "'mauve'" in visible_text(page)
    answers.give(tmp_path / "scored.xlsx")
    mouse.press("This table for Excel…", page)
    saved = read_excel(tmp_path / "scored.xlsx", dtype=object)
    assert (list(saved["id"]), list(saved["size"])) == (["007", "=A1"], [1, 2])

    mouse.choose("use.pick", "Training mean")
    settle(window.document)
    mean = pd.read_csv(study.data.path)["worth"].mean()
    assert list(page.score.table.shown_frame()["Prediction"]) == pytest.approx([mean, mean])
    answers.give(tmp_path / "final")
    mouse.press("The model and its forecasts…", page)
    assert list(read(tmp_path / "final/forecast.csv")["predicted"]) == pytest.approx([mean, mean])


def test_a_baseline_is_picked_and_forecasts_a_quantity(window, answers, tmp_path):
    months = pd.date_range("2010-01-31", periods=96, freq="ME")
    sales = 100 + 20 * np.sin(months.month / 12 * 2 * np.pi) + np.random.default_rng(0).normal(size=96)
    pd.DataFrame({"month": months, "sales": sales}).to_csv(tmp_path / "sales.csv", index=False)
    data, target = {"path": str(tmp_path / "sales.csv"), "time": "month"}, {"column": "sales", "horizon": "3 bars"}
    study = timed_study(data, target=target | {"kind": "future_value"}, features={"sales": "sales"})
    mouse = opened(window, study, tmp_path)
    mouse.go_to("holdout")
    mouse.choose("holdout.pick", "Seasonal naive (baseline)")
    answers.give("Open the holdout")
    mouse.press("Open the holdout…", mouse.page)
    assert "seasonal" in mouse.page.opened.headline.text()
    mouse.press("Next: Use", mouse.page)
    shown = mouse.page.forecast.table.shown_frame()
    assert list(shown["For"]) == list(pd.date_range("2018-01-31", periods=3, freq="ME"))
    assert list(shown["Prediction"]) == pytest.approx(list(sales[-12:-9]))
    assert (shown["Lower"] < shown["Prediction"]).all() and (shown["Prediction"] < shown["Upper"]).all()
    assert list(mouse.page.forecast.series.figure.series[-1].y) == list(shown["Prediction"])
