"""The manual's walk-throughs, by mouse, on data that is open. Each yields a picture's name when the window shows it."""

from tests.gui.driving import find_button


def run(mouse):
    mouse.press("Run", mouse.window.toolbar)


def open_holdout(mouse, answers):
    answers.give("Open the holdout")
    mouse.press("Open the holdout…", mouse.page)


def rank_stocks(mouse):
    mouse.go_to("question")
    mouse.pick_from_menu(find_button(mouse.page, "Ready sets"), "Stock factors", tick=mouse.page.features.rank)
    run(mouse)
    mouse.show_tab("Ranking")
    yield "ranking"


def try_a_crossover(mouse):
    mouse.go_to("question")
    mouse.press("Calculate a column")
    mouse.choose("feature.function", "Windows: Moving-average crossover")
    yield "crossover"
    mouse.press("Add", mouse.page)
    mouse.press("Test as a rule")
    run(mouse)
    mouse.show_tab("Trading")
    yield "trading"


def forecast_a_year(mouse, answers):
    run(mouse)
    mouse.show_tab("Forecasts")
    yield "forecast-results"
    mouse.press("Next: Holdout")
    open_holdout(mouse, answers)
    mouse.press("Next: Use", mouse.page)
    yield "forecast"


def validate_and_score(mouse, answers, new_file):
    run(mouse)
    mouse.show_tab("Decisions")
    yield "decisions"
    mouse.press("Next: Holdout")
    open_holdout(mouse, answers)
    mouse.press("Next: Use", mouse.page)
    mouse.click(mouse.page.tabs, mouse.page.tabs.tabRect(1).center())
    answers.give(new_file)
    mouse.press("Choose a file…", mouse.page)
    yield "scored"
