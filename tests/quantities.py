"""Monthly sales to forecast, and studies of them."""

import numpy as np
import pandas as pd

from engine.features.build import build_labelled
from engine.splits.prepared import PreparedStudy
from engine.study.data import DataSettings
from engine.workflow.defaults import default_study, retargeted
from engine.workflow.stages import planned
from tests.building import prepared_of, table_of

FEATURES = {"now": "price", "last_year": "seasonal_lag(price, '12 bars')", "month": "at_target(month())"}


def sales(series=1, rows=120, seed=0, lift=0.0):
    """`price` grows, has a season, and is higher by the share `lift` in the months in which `promo` is 1."""
    draws, month, frames = np.random.default_rng(seed), np.arange(rows), []
    for number in range(series):
        promo = (draws.random(rows) < 0.2).astype(float)
        level = 0.004 * month + draws.normal(0, 0.01, rows).cumsum() + 0.2 * np.sin(month * np.pi / 6 + number)
        price = 10.0 ** (1 + number % 3) * np.exp(level + draws.normal(0, 0.03, rows)) * (1 + lift * promo)
        time = pd.date_range("2000-01-01", periods=rows, freq="MS")
        frames.append(pd.DataFrame({"symbol": f"S{number}", "time": time, "price": price, "promo": promo}))
    return pd.concat(frames, ignore_index=True)


def forecast_of(frame, horizon="1 bar", **tables):
    return prepared_of(frame, horizon, "future_value", **{"question": "forecast", "features": FEATURES} | tables)


def opened(frame, study=None):
    """With no study, the one that Open would start with."""
    table = table_of(frame)
    study = study or default_study(DataSettings(path="unused.csv", time="time"), table, "price")
    if study.question != "forecast":
        study = study.changed(retargeted(study, table, {"question": "forecast"}))
    return PreparedStudy(study, *planned(build_labelled(table, study), study))
