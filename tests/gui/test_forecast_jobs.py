"""A planner's jobs, with the mouse alone."""

from PySide6.QtCore import Qt

from tests.gui.driving import settle, visible_text, wait_until
from tests.gui.mouse import Mouse
from tests.quantities import sales


def test_open_and_run_show_the_fan_the_worst_series_and_the_horizons(window, answers, tmp_path):
    frame = sales(3, 60).rename(columns={"price": "Turnover"})
    frame["Shop"] = frame["symbol"].map({"S0": "North", "S1": "South", "S2": "West"})
    frame["time"] = frame["time"].dt.date
    frame.drop(columns="promo").to_csv(tmp_path / "sales.csv", index=False)
    mouse = Mouse(window)
    answers.give(tmp_path / "sales.csv")
    mouse.press("Open a file…")
    mouse.go_to("question")
    mouse.choose("target.horizons", "also 1, 2, 3")
    assert window.document.study.target.horizons == ("1 bar", "2 bars", "3 bars", "6 bars")
    mouse.press("Run", window.toolbar)
    mouse.show_tab("Forecasts")
    view = mouse.page.view
    wait_until(lambda: view.chart.figure is not None)
    assert "WAPE" in visible_text(view) and view.chart.figure.title == "West (the largest)"
    assert set(view.table.model.frame["name"]) == {"North", "South", "West"}
    latest = view.chart.figure.series[1].x
    assert len(latest) == 4 and view.chart.figure.series[0].x[-1] == latest[-1]
    view.origin.setValue(view.origin.value() - 3)
    wait_until(lambda: view.chart.figure.series[1].x[0] < latest[0])
    mouse.show_tab("Horizons")
    wait_until(lambda: mouse.page.view.charts[2].figure is not None)
    assert mouse.page.view.charts[2].figure.x_names == ("1", "2", "3", "6")
    mouse.show_tab("Predictions")
    wait_until(lambda: mouse.page.pickers.editors["horizon"].isVisible())
    before = mouse.page.view.charts[0].figure
    mouse.choose("results.horizon", "6 months ahead")
    wait_until(lambda: mouse.page.view.charts[0].figure is not before)


def test_bikes_a_day_ahead_with_weather_and_holidays_beat_smoothing(window, answers, shared):
    mouse = Mouse(window)
    answers.give(shared / "files" / "seoul_bikes_date_plus_hour_cp1252.csv")
    mouse.press("Open a file…")
    mouse.go_to("question")
    ticks = mouse.page.known_ahead
    wait_until(ticks.isVisible)
    mouse.press("Tick all")
    assert "Holiday" in window.document.study.preparation.known_ahead
    assert "y" not in window.document.study.preparation.known_ahead
    ticks.list.item(3).setCheckState(Qt.CheckState.Unchecked)
    settle(window.document)
    assert not any("Visibility" in formula for formula in window.document.study.features.values())
    mouse.press("Run", window.toolbar)
    evaluation = window.document.evaluation
    assert len(evaluation.results.horizons) == 24
    assert (evaluation.verdict.verdict, evaluation.verdict.baseline) == ("beats_baseline", "smoothing")
    assert mouse.clicks + len(answers.asked) < 9
