"""The tables of horizons.csv and series.csv."""

from engine.export.cells import from_frame
from engine.export.tables import Pieces
from engine.scoring.accuracy import horizon_table, is_forecast, series_table
from engine.scoring.scores import Scores

MARKS = {"horizons.csv": b"model,horizon,skill,", "series.csv": b"model,symbol,name,wape,"}
"""How these files are told from somebody else's of the same names."""


def accuracy_tables(scores: Scores) -> dict[str, Pieces]:
    """Gives the scores by horizon of a forecast or of several horizons, and those by series of a forecast of many."""
    results, names = scores.results, sorted(scores.names)

    def horizons() -> Pieces:
        yield from_frame(horizon_table(scores, names).drop(columns="ahead").sort_values("model", kind="stable"))

    def series() -> Pieces:
        for name in names:
            table = series_table(scores, name)
            yield from_frame(table.assign(model=name)[["model", *table.columns]])

    tables = {"horizons": horizons()} if results.horizons or is_forecast(results) else {}
    return tables | ({"series": series()} if is_forecast(results) and scores.is_panel else {})
