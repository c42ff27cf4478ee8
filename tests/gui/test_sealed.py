import numpy as np
from PySide6.QtWidgets import QTabBar

from gui.charts.base import Chart
from gui.pages.results.navigation import VIEWS
from resources.simulated import coin_panel
from tests.gui.driving import click_run, open_file, settle, visible_text


def pictures(page, document):
    """A chart lays out its axes as it is painted, so it takes a few paints to come to rest."""
    for _ in range(4):
        settle(document)
        images = [chart.grab().toImage() for chart in page.findChildren(Chart) if chart.isVisible()]
    return images


def everything_shown(window, path):
    """The picture of every chart, and every label, on each tab of each step. The file's preview is no chart."""
    open_file(window, path)
    window.document.change({"trading": {}, "models": [{"kind": "ridge", "tune": {"alpha": [1.0, 9.0]}}]})
    click_run(window)
    shown = {}
    for step in ("data", "question", "split", "holdout", *(f"results/{view.title}" for view in VIEWS)):
        page = window.show_step(step)
        settle(window.document)
        tabs = None if "/" in step else page.findChild(QTabBar)
        for tab in [at for at in range(tabs.count()) if tabs.isTabVisible(at)] if tabs else [0]:
            if tabs:
                tabs.setCurrentIndex(tab)
            shown[step, tab] = pictures(page, window.document), visible_text(page)
    return shown


def test_values_in_a_sealed_holdout_change_no_chart_or_label(new_window, tmp_path, monkeypatch):
    prices, views = coin_panel(coins=1, hours=400, signal_coins=1), []
    wild = prices.copy()
    wild.loc[340:, ["close", "volume"]] *= np.random.default_rng(0).uniform(2, 900, (60, 2))
    for name, frame in (("calm", prices), ("wild", wild)):
        (tmp_path / name).mkdir()
        monkeypatch.setenv("FOLDWISE_HOME", str(tmp_path / name / "home"))
        frame.to_csv(tmp_path / name / "prices.csv", index=False)
        views.append(everything_shown(new_window(), tmp_path / name / "prices.csv"))
    assert sum(len(charts) for charts, _ in views[0].values()) >= 10
    assert [place for place in views[0] if views[0][place] != views[1][place]] == []
