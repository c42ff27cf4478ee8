"""From a file to a Reading."""

import numpy as np
import pandas as pd

from engine.data.reading import Reading
from engine.data.settings import DataSettings
from engine.watch import Watch


def read(settings: DataSettings, watch: Watch | None = None, guess_roles: bool = False) -> Reading:
    path, time, symbol = settings.path, settings.time, settings.symbol
    frame = pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path, engine="pyarrow")
    if guess_roles:
        time = time or next((name for name in frame if any(w in name.lower() for w in ("date", "time", "month"))), None)
        symbol = symbol or next((name for name in frame if name.lower() in ("symbol", "name", "series id")), None)
    times = pd.to_datetime(frame.pop(time)).to_numpy("M8[us]").astype(np.int64) if time else None
    symbols = pd.Categorical(frame.pop(symbol).astype(str)) if symbol else None
    frame = frame.astype({name: float if frame[name].dtype.kind in "iufb" else "category" for name in frame})
    return Reading(settings.model_copy(update={"time": time, "symbol": symbol}), frame, times, symbols)
