"""The start page's samples. Real ones come with our dependencies, so all of them work offline."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING

from engine.core.files import home, make_folder, replacing
from engine.core.progress import Progress
from engine.study.data import DataSettings
from engine.study.study import Study

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Sample:
    name: str
    """Its file's name."""
    title: str
    about: str
    make: Callable[[], pd.DataFrame]
    changes: Mapping[str, object] = field(default_factory=dict)
    """To the default study."""
    column: str | None = None
    """The target, where it is not evident."""
    horizon: str | None = None

    def study(self, progress: Progress) -> Study:
        """Writes the sample's file in the per-user folder, unless it is there."""
        from engine.workflow.pipeline import prepare_file

        path = make_folder(home() / "samples") / f"{self.name}.csv"
        if not path.exists():
            with replacing(path) as draft:
                self.make().to_csv(draft, index=False, float_format="%.8g")
        data = DataSettings.model_validate({"path": str(path)})
        study = prepare_file(data, self.column, {"horizon": self.horizon} if self.horizon else {}, progress).study
        # The holdout stays free to move until the first run.
        return study.changed({"holdout": {}, **self.changes})


def _simulated(generator: str, **arguments: object) -> pd.DataFrame:
    return getattr(import_module("resources.simulated"), generator)(**arguments)


def _markets() -> pd.DataFrame:
    import pandas as pd
    from arch.data import nasdaq, sp500, wti

    closes = {"S&P 500": sp500.load()["Adj Close"], "NASDAQ": nasdaq.load()["Adj Close"]}
    closes["WTI"] = wti.load().iloc[:, 0].dropna().loc[closes["NASDAQ"].index[0] : closes["NASDAQ"].index[-1]]
    return pd.concat(closes, names=["symbol", "date"]).rename("close").reset_index()


def _us_economy() -> pd.DataFrame:
    import pandas as pd
    from statsmodels.datasets import macrodata

    frame = macrodata.load_pandas().data
    months = {"year": frame.pop("year"), "month": frame.pop("quarter") * 3 - 2, "day": 1}
    frame.insert(0, "date", pd.to_datetime(months))
    return frame


def _equipment() -> pd.DataFrame:
    from statsmodels.datasets import elec_equip

    return elec_equip.load().data.set_axis(["turnover"], axis=1).rename_axis("month").reset_index()


def _tumours() -> pd.DataFrame:
    from sklearn.datasets import load_breast_cancer

    tumours = load_breast_cancer(as_frame=True)
    means = tumours.data.filter(like="mean ").rename(columns=lambda name: name.removeprefix("mean ").replace(" ", "_"))
    return means.assign(diagnosis=tumours.target_names[tumours.target])


LESSONS = (
    Sample(
        "simulated_edge",
        "A real signal",
        "Eight simulated stocks that tend to rise after a busy day. See what a model that works looks like.",
        partial(_simulated, "stock_panel", signal=0.25),
        {"features.log_volume": "log(volume)"},
    ),
    Sample(
        "simulated_noise",
        "No signal at all",
        "Eight simulated random walks. Some model must come first: see why that proves nothing.",
        partial(_simulated, "stock_panel", seed=1),
    ),
    Sample(
        "simulated_leak",
        "A hidden leak",
        "Simulated stocks with a feature that knows tomorrow. The scores look superb: see the audit catch it.",
        partial(_simulated, "stock_panel", leak=True, seed=2),
        {"features.sentiment": "sentiment"},
    ),
)
BY_QUESTION: dict[str, tuple[Sample, ...]] = {
    "Predict a price": (
        Sample("markets_daily", "S&P 500, NASDAQ and oil", "Real daily prices, 1999 to 2018.", _markets),
        Sample(
            "simulated_hourly_coins",
            "96 coins, hourly",
            "Simulated. Only the first six have a signal.",
            partial(_simulated, "coin_panel"),
            {"features.log_volume": "log(volume)"},
        ),
    ),
    "Forecast a quantity": (
        Sample("equipment", "Electrical equipment", "Real monthly turnover in the euro area.", _equipment),
        Sample("us_economy", "The US economy", "Real quarterly figures, 1959 to 2009.", _us_economy, column="realgdp"),
    ),
    "Predict an outcome for each row": (
        Sample("tumours", "Tumours", "Real measurements: malignant or benign?", _tumours, column="diagnosis"),
        Sample(
            "simulated_loans",
            "Loans",
            "Simulated and dated: which will default?",
            partial(_simulated, "loans"),
            column="defaulted",
            horizon="1y",
        ),
    ),
}
DATA_SETS = tuple(chain.from_iterable(BY_QUESTION.values()))
