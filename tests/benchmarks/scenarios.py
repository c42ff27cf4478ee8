"""Data with nothing to find beyond a simple rule, or with a leak, as a user would bring it: in a file."""

import importlib.util
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

SIMULATE = Path(__file__).parents[3] / "shared" / "cases" / "simulate.py"
OWN = {}


@dataclass(frozen=True)
class Source:
    about: str
    make: object
    study: dict = field(default_factory=dict)

    def write(self, seed, folder):
        frame = self.make(np.random.default_rng([zlib.crc32(self.about.encode()), seed]))
        data = {"path": "data.csv"} | {role: role for role in ("time", "symbol") if role in frame}
        frame.to_csv(folder / "data.csv", index=False)
        (folder / "study.toml").write_text(tomli_w.dumps({"data": data} | self.study))


def outside():
    """By name, the scenarios of ../shared/cases/simulate.py, each as a function that writes it. Empty without it."""
    if not SIMULATE.is_file():
        return {}
    spec = importlib.util.spec_from_file_location("simulate", SIMULATE)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return {name: lambda seed, folder, name=name: module.write(name, seed, folder) for name in module.SCENARIOS}


def own(kind="future_value", horizon="1 bar", **study):
    """Registers a scenario whose target is `y`. All that its study leaves out is the default."""

    def register(make):
        target = {"column": "y", "kind": kind} | ({"horizon": horizon} if horizon else {})
        OWN[make.__name__] = Source(make.__doc__, make, {"target": target, **study})
        return make

    return register


def dated(values, freq, **columns):
    """One series, or one for each line of a matrix."""
    values = np.atleast_2d(values)
    count, rows = values.shape
    times = np.tile(pd.date_range("2001-01-01", periods=rows, freq=freq), count)
    frame = pd.DataFrame(
        {"time": times, "y": values.ravel()} | {name: np.ravel(each) for name, each in columns.items()}
    )
    return frame.assign(symbol=np.repeat([f"item {at}" for at in range(count)], rows)) if count > 1 else frame


@own("future_return")
def hourly_visits(draws):
    """Hourly counts with a daily and a weekly pattern, as returns"""
    hour = np.arange(24 * 84)
    return dated(draws.poisson(80 * (1.2 + np.sin(hour * np.pi / 12)) * np.where(hour // 24 % 7 > 4, 0.6, 1)), "h")


@own()
def hourly_load(draws):
    """Hourly counts with a daily and a weekly pattern, as values"""
    return hourly_visits(draws)


@own()
def rare_sales(draws):
    """Eight items that sell on few days"""
    return dated(draws.poisson(draws.uniform(0.1, 1, (8, 1)), (8, 400)), "D")


@own(horizon="3mo")
def business_month_ends(draws):
    """A season on business month ends, three months ahead"""
    return dated(500 + np.resize(draws.normal(0, 80, 12), 216) + draws.normal(0, 10, 216), "BME")


@own("direction")
def four_week_periods(draws):
    """The direction of a growing season in four-week periods"""
    return dated(
        (300 + 2 * np.arange(260)) * np.resize(draws.uniform(0.7, 1.3, 13), 260) + draws.normal(0, 15, 260), "28D"
    )


@own("future_return", "4 bars")
def noisy_trend(draws):
    """Noise around a straight line, as returns over four weeks"""
    return dated(200 + 0.5 * np.arange(500) + draws.normal(0, 12, 500), "W")


@own()
def level_shift(draws):
    """Noise whose level jumps now and then"""
    return dated(100 + (draws.normal(0, 15, 900) * (draws.random(900) < 0.01)).cumsum() + draws.normal(0, 5, 900), "D")


@own("as_is")
def three_regimes(draws):
    """Three classes that persist"""
    turns = (draws.random(1200) < 0.15) * draws.integers(1, 3, 1200)
    return dated(np.array(["calm", "busy", "full"])[turns.cumsum() % 3], "D")


@own("as_is", "0 bars", features={"a": "a", "b": "b"})
def unrelated_trends(draws):
    """A same-time outcome, and two unrelated random walks"""
    y, a, b = draws.normal(size=(3, 700)).cumsum(axis=1)
    return dated(y, "D", a=a, b=b)


@own("future_return", question="price")
def random_walk(draws):
    """Ten years of one rising price"""
    return dated(50 * np.exp(draws.normal(0.0004, 0.015, 2520).cumsum()), "B")


@own("future_return", "5 bars", question="price")
def random_market(draws):
    """Ten stocks that share a market, with fat tails, five days ahead"""
    shocks = draws.standard_t(4, (11, 1200))
    return dated(50 * np.cumprod(1.0003 + 0.007 * (shocks[0] + shocks[1:]), axis=1), "B")


@own("direction", question="price")
def random_direction(draws):
    """The direction of one price"""
    return dated(50 * np.exp(draws.normal(0.0004, 0.015, 1500).cumsum()), "B")


@own("as_is", None)
def plain_noise(draws):
    """Noise in 300 rows"""
    return pd.DataFrame(draws.normal(size=(300, 6)), columns=list("abcdey"))


@own("future_return", question="price")
def wild_coins(draws):
    """Eight prices with very fat tails, one of them pegged"""
    prices = 50 * np.exp(0.01 * draws.standard_t(3, (8, 900)).cumsum(axis=1))
    return dated(np.vstack([prices[1:], draws.normal(1, 0.001, 900)]), "D")


@own("as_is", None)
def numbered_accounts(draws):
    """Shuffled statements of 120 numbered accounts, each with a random level"""
    who = draws.permutation(np.repeat(np.arange(120), 6))
    traits = draws.normal(size=(120, 5))[who] + draws.normal(0, 0.2, (720, 5))
    return pd.DataFrame(traits, columns=["a", "b", "c", "d", "y"]).assign(account_no=70_000 + 13 * who)


@own("as_is", None)
def undated_sensors(draws):
    """Slow unrelated sensors and a class, in time order with no date"""
    readings = pd.DataFrame(draws.normal(size=(800, 5)), columns=["a", "b", "c", "d", "y"]).ewm(alpha=0.04).mean()[100:]
    return readings.assign(y=np.where(readings["y"] > 0, "on", "off"))


@own("as_is", None)
def wide_noise(draws):
    """Noise in 120 rows and 40 columns"""
    return pd.DataFrame(draws.normal(size=(120, 40))).add_prefix("x").assign(y=draws.choice(["yes", "no"], 120))


@own("as_is", "30d", question="cases")
def drifting_loans(draws):
    """Dated loans whose share of defaults drifts, with unrelated columns"""
    day = np.sort(draws.integers(0, 900, 3000))
    risk = 0.2 + 0.12 * np.sin(day / 150 + draws.uniform(0, 6))
    frame = pd.DataFrame(draws.normal(size=(3000, 3)), columns=["a", "b", "c"])
    outcome = np.where(draws.random(3000) < risk, "bad", "good")
    return frame.assign(time=pd.Timestamp("2015-01-01") + pd.to_timedelta(day, "D"), y=outcome)


@own(horizon="1..7 bars")
def yearly_cycle(draws):
    """Four years of daily sales with a yearly wave, a week ahead"""
    return dated(
        100 + 20 * np.sin(np.arange(1500) * 2 * np.pi / 365.25 + draws.uniform(0, 6)) + draws.normal(0, 5, 1500), "D"
    )


@own(horizon="4 bars")
def weekly_years(draws):
    """Six years of weekly sales with a yearly wave and a trend"""
    week = np.arange(310)
    return dated(
        100 + 0.1 * week + 25 * np.sin(week * 2 * np.pi / 52.18 + draws.uniform(0, 6)) + draws.normal(0, 5, 310), "W"
    )


@own(horizon="12 bars")
def growing_hours(draws):
    """Hourly counts whose daily and weekly pattern grows with a trend"""
    hour = np.arange(3000)
    pattern = (1.3 + np.sin(hour * np.pi / 12)) * np.where(hour // 24 % 7 > 4, 0.6, 1)
    return dated(draws.poisson(np.linspace(50, 100, 3000) * pattern), "h")


@own(horizon="1..7 bars")
def levelling_growth(draws):
    """Daily sales that grow and level off, a week ahead"""
    return dated(100 + 1000 / (1 + np.exp(5 - np.arange(600) / 60)) + draws.normal(0, 15, 600), "D")


def shuffled(frame, draws):
    return frame.sample(frac=1, random_state=draws)


def undated_walks(draws, rows=600):
    return pd.DataFrame(draws.normal(size=(rows, 4)).cumsum(axis=0), columns=list("abcy"))


@own("as_is", None)
def loose_subjects(draws):
    """A coin flip for each of 100 unnamed subjects, whose six rows are only loosely alike"""
    who = draws.permutation(np.repeat(np.arange(100), 6))
    readings = draws.normal(size=(100, 5))[who] + draws.normal(0, 0.5, (600, 5))
    return pd.DataFrame(readings, columns=list("abcde")).assign(y=draws.choice(["ill", "well"], 100)[who])


@own("as_is", "7d", question="cases")
def dated_subjects(draws):
    """The same subjects, as dated cases"""
    return loose_subjects(draws).assign(time=pd.Timestamp("2020") + pd.to_timedelta(draws.integers(0, 400, 600), "D"))


@own("as_is", None)
def repeated_survey(draws):
    """A hundred unnamed people answer eight five-point questions six times"""
    who = draws.permutation(np.repeat(np.arange(100), 6))
    answers = (3 + 1.2 * draws.normal(size=(100, 8))[who] + draws.normal(0, 0.4, (600, 8))).round().clip(1, 5)
    return pd.DataFrame(answers).add_prefix("q").assign(y=draws.choice(["left", "stayed"], 100)[who])


@own("as_is", None)
def unnamed_visits(draws):
    """Visits that repeat each unnamed patient's age, height and town"""
    patients = pd.DataFrame({"age": draws.integers(18, 80, 120), "height": draws.normal(170, 9, 120).round()})
    patients = patients.assign(town=draws.choice(list("ABCDEF"), 120), y=draws.choice(["ill", "well"], 120))
    readings = {"pulse": draws.normal(70, 9, 720).round(), "fever": draws.normal(37, 0.4, 720).round(1)}
    return shuffled(patients.loc[patients.index.repeat(6)].assign(**readings), draws)


@own("as_is", None)
def order_lines(draws):
    """Order lines that repeat their order's total and outcome, with no order number"""
    orders = pd.DataFrame({"total": draws.lognormal(4, 1, 250).round(2), "y": draws.choice(["late", "on time"], 250)})
    lines = orders.loc[orders.index.repeat(draws.integers(1, 7, 250))]
    count = len(lines)
    return shuffled(lines.assign(units=draws.integers(1, 5, count), each=draws.lognormal(2, 1, count).round(2)), draws)


@own("as_is", None)
def oversampled_class(draws):
    """Noise whose rare class was filled up with mixtures of its own rows"""
    rows = draws.normal(size=(500, 5))
    nearest = np.linalg.norm(rows[:50, None] - rows[:50], axis=2).argsort(axis=1)
    one = draws.integers(0, 50, 400)
    mixed = rows[one] + draws.random((400, 1)) * (rows[nearest[one, draws.integers(1, 6, 400)]] - rows[one])
    labels = np.repeat(["fraud", "fine", "fraud"], [50, 450, 400])
    return shuffled(pd.DataFrame(np.r_[rows, mixed], columns=list("abcde")).assign(y=labels), draws)


@own("as_is", None, split={"strategy": "kfold", "folds": 10})
def walks_in_ten_folds(draws):
    """Unrelated random walks with no date, in ten folds"""
    return undated_walks(draws)


@own("as_is", None, split={"strategy": "kfold", "folds": 10})
def noisy_walks(draws):
    """The same under heavy noise"""
    return undated_walks(draws) + draws.normal(0, 4, (600, 4))


@own("as_is", None)
def walks_in_turn(draws):
    """The undated walks of four machines, which take turns"""
    return pd.concat([undated_walks(draws, 150) for _ in range(4)]).sort_index(kind="stable")


@own("as_is", None)
def mixed_log(draws):
    """The undated walks of four named machines, mixed at random"""
    unit = draws.choice(list("ABCD"), 600)
    return pd.DataFrame(draws.normal(size=(600, 4)), columns=list("abcy")).groupby(unit).cumsum().assign(unit=unit)


@own("as_is", None)
def shuffled_walks(draws):
    """Unrelated walks, shuffled, with a column that numbers them"""
    return shuffled(undated_walks(draws).assign(seq=np.arange(600)), draws)


@own("as_is")
def short_direction(draws):
    """The direction over three bars at a horizon of one, with no price"""
    return dated(np.where(np.convolve(draws.normal(size=3002), np.ones(3), "valid") > 0, "up", "down"), "B")
