"""What the figures and tables of results have in common: titles, colours, and which models they show."""

from engine.results.results import Results
from engine.scoring.scores import Scores
from gui.charts.figure import Ink


def titled(results: Results, title: str, symbol: int | None = None, fold: int | None = None) -> str:
    """A chart may be saved and passed on alone, so its title says what it covers, and whether the run leaks."""
    names = results.series_titles
    parts = [title, "" if symbol is None else names[symbol], "" if fold is None else f"fold {fold + 1}"]
    return "Leaky run: " * results.leaky + " · ".join(filter(None, parts))


def ink_of(scores: Scores, model: str) -> Ink:
    return "baseline" if model in scores.baselines else scores.names.index(model)


def compared(scores: Scores, metric: str) -> tuple[str, ...]:
    """The study's models and the best baseline, best first. A far worse baseline would only squeeze the axis."""
    return tuple(name for name in scores.order(metric) if name not in scores.baselines or name == scores.best_baseline)


def lesser_baselines(scores: Scores) -> list[str]:
    """Gives the built-in baselines but the best, which a leaderboard folds away."""
    return [name for name in scores.names if name in scores.simple_rules and name != scores.best_baseline]


def position(names: tuple[str, ...], name: str | None) -> int | None:
    return names.index(name) if name in names else None
