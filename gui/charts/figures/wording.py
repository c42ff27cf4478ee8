"""What the figures and tables of results have in common: titles, colours and how a score is written."""

from engine.results.results import Results
from engine.scoring.scores import Scores
from gui.charts.figure import Ink


def titled(results: Results, title: str, symbol: int | None = None, fold: int | None = None) -> str:
    """A chart may be saved and passed on alone, so its title says what it covers, and whether the run leaks."""
    names = results.series_names or results.plan.symbols
    parts = [title, "" if symbol is None else names[symbol], "" if fold is None else f"fold {fold + 1}"]
    return "Leaky run: " * results.leaky + " · ".join(filter(None, parts))


def ink_of(scores: Scores, model: str) -> Ink:
    return "baseline" if model in scores.baselines else scores.names.index(model)


def compared(scores: Scores, metric: str) -> tuple[str, ...]:
    """The study's models and the best baseline, best first. A far worse baseline would only squeeze the axis."""
    return tuple(name for name in scores.order(metric) if name not in scores.baselines or name == scores.best_baseline)


def position(names: tuple[str, ...], name: str | None) -> int | None:
    return names.index(name) if name in names else None
