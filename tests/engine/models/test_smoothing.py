import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from engine.models.baseline_inputs import dataset_for, smooth_ahead
from engine.models.smoothing.filters import exponential_mean
from engine.models.smoothing.forecasts import smoothing_forecasts
from tests.building import prepared_of, walks

WEEK = np.array([1, 1, 1, 1, 1.2, 1.6, 1.4])


def forecast(series, periods=(7,), horizons=(1,), year=0):
    """Horizons × series × time."""
    series = np.atleast_2d(series).astype(float)
    ahead = np.repeat(np.c_[list(horizons)], series.size, axis=1)
    bounds = np.arange(len(series) + 1) * series.shape[1]
    return smoothing_forecasts(series.ravel(), bounds, periods, ahead, year).reshape(-1, *series.shape)


def excess(series, ideal, start, horizon=1, **options):
    """Smoothing's squared error, over that of the ideal forecast of each value."""
    made, actual = forecast(series, horizons=[horizon], **options)[0][:, start:-horizon], series[:, start + horizon :]
    ideal = np.broadcast_to(ideal, series.shape)[:, start + horizon :]
    return np.nanmean((made - actual) ** 2) / np.nanmean((ideal - actual) ** 2)


def on_table(times, values, *arguments, **tables):
    prepared = prepared_of(pd.DataFrame({"time": times, "price": values, "x": 0.0}), *arguments, **tables)
    return dataset_for(prepared.study, prepared.labelled, prepared.visible)[0]


@pytest.mark.parametrize("weight", [0.008, 0.5])
def test_the_exponential_mean_is_that_of_pandas(weight):
    values = np.random.default_rng(0).normal(5, 1, 60_000)
    expected = pd.Series(values).ewm(alpha=weight, adjust=False).mean()
    np.testing.assert_allclose(exponential_mean(values, weight, values[0]), expected, rtol=1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_no_forecast_depends_on_later_values_or_on_other_series(seed):
    draws = np.random.default_rng(seed)
    periods, cut = [(), (7,), (12,), (24, 168)][seed % 4], int(draws.integers(5, 650))
    series = 50 + draws.normal(size=(3, 700)).cumsum(axis=1) + np.resize(draws.normal(0, 5, max(periods or [1])), 700)
    series[draws.random(series.shape) < 0.05] = np.nan
    whole = forecast(series, periods, (1, 5, 30))[:, 0, :cut]
    alone = forecast(series[0, :cut], periods, (1, 5, 30))[:, 0]
    series[0, cut:], series[1:] = draws.normal(0, 1e4, 700 - cut), 0
    np.testing.assert_array_equal(forecast(series, periods, (1, 5, 30))[:, 0, :cut], whole)
    np.testing.assert_allclose(alone, whole, rtol=1e-7)


@pytest.mark.parametrize("horizon", [1, 10])
def test_a_random_walk_is_left_alone_even_with_a_slipped_price(horizon):
    walks = 100 * np.exp(np.random.default_rng(1).normal(0, 0.01, (30, 1000)).cumsum(axis=1))
    assert excess(walks, np.roll(walks, horizon, axis=1), 100, horizon) < 1.01
    walks[:, 300] *= 10
    assert excess(walks, np.roll(walks, horizon, axis=1), 320, horizon) < 1.01


@pytest.mark.parametrize(
    "mean",
    [
        np.full(1200, 50.0),
        np.full(1200, 0.3),
        np.resize(50 * WEEK, 1200),
        np.resize(WEEK, 1200) * np.linspace(50, 600, 1200),
    ],
    ids=["noise", "intermittent", "weekly", "growing season"],
)
@pytest.mark.parametrize("horizon", [1, 10])
def test_counts_with_holes_are_forecast_nearly_as_well_as_by_their_true_mean(mean, horizon):
    draws = np.random.default_rng(2)
    counts = np.where(draws.random((10, 1200)) < 0.05, np.nan, draws.poisson(mean, (10, 1200)))
    assert excess(counts, mean, 400, horizon) < 1.12
    assert np.nanmin(forecast(counts)) >= 0


@pytest.mark.parametrize("horizon", [1, 12])
@pytest.mark.parametrize("weekend", [1, 0.6])
def test_a_steady_hourly_pattern_is_forecast_as_well_as_by_the_mean_of_earlier_weeks(weekend, horizon):
    hour = np.arange(24 * 7 * 18)
    mean = 50 * (1.3 + np.sin(hour * np.pi / 12)) * np.where(hour // 24 % 7 > 4, weekend, 1)
    counts = np.random.default_rng(5).poisson(mean, (5, len(hour)))
    # The mean of n earlier values has 1 + 1/n times the error of the true mean.
    assert excess(counts, mean, 24 * 7 * 6, horizon, periods=(24, 168)) < 1 + 1 / 8


@pytest.mark.parametrize("horizon", [1, 24])
def test_hourly_seasons_that_grow_with_the_level_are_forecast_at_every_horizon(horizon):
    hour = np.arange(3000)
    mean = np.linspace(50, 100, 3000) * (1.3 + np.sin(hour * np.pi / 12)) * np.where(hour // 24 % 7 > 4, 0.6, 1)
    counts = np.random.default_rng(8).poisson(mean, (5, 3000))
    assert excess(counts, mean, 1500, horizon, periods=(24, 168)) < 1.15


@pytest.mark.parametrize(("period", "year", "horizon", "most"), [(7, 365.25, 28, 1.06), (52, 365.25 / 7, 13, 1.25)])
def test_a_smooth_year_is_known_after_two_years(period, year, horizon, most):
    """Last year's value would have twice the ideal error, and the mean of two years one and a half times."""
    draws, steps = np.random.default_rng(9), np.arange(round(5 * year))
    mean = 100 + 25 * np.sin(2 * np.pi * steps / year + draws.uniform(0, 6, (10, 1)))
    series = mean + draws.normal(0, 5, mean.shape)
    assert excess(series, mean, round(2 * year) + 1, horizon, periods=(period,), year=year) < most


@pytest.mark.parametrize("days", [600, 1500])
def test_growth_that_levels_off_is_followed(days):
    """Going on with the trend so far, or taking its bend for a year, gave over three times the ideal error."""
    mean = 100 + 1000 / (1 + np.exp(5 - 10 * np.arange(days) / days))
    series = mean + np.random.default_rng(12).normal(0, 15, (10, days))
    assert excess(series, mean, days // 2, 7, year=365.25) < 1.5


def test_no_year_is_seen_in_the_moving_average_of_a_random_walk():
    walks = 100 + np.random.default_rng(13).normal(size=(30, 1506)).cumsum(axis=1)
    averages = pd.DataFrame(walks.T).rolling(7).mean().dropna().to_numpy().T
    assert excess(averages, np.roll(averages, 1, axis=1), 700, year=365.25) < 0.27


def test_a_steep_trend_is_not_taken_for_a_year():
    mean = np.resize(WEEK, 1200) * np.linspace(50, 600, 1200)
    assert excess(np.random.default_rng(10).poisson(mean, (10, 1200)), mean, 730, year=365.25) < 1.08


@pytest.mark.parametrize("cut", [66, 80, 104, 105, 130, 160])
def test_a_year_that_shows_later_changes_no_earlier_forecast(cut):
    draws = np.random.default_rng(cut)
    series = 100 + draws.uniform(0, 30, (6, 1)) * np.sin(np.arange(260) / 8.3) + draws.normal(0, 4, (6, 260))
    whole = forecast(series, (52,), (1, 13), 52.18)
    np.testing.assert_allclose(forecast(series[:, :cut], (52,), (1, 13), 52.18), whole[..., :cut], rtol=1e-7)
    np.testing.assert_allclose(forecast(series[3], (52,), (1, 13), 52.18)[:, 0], whole[:, 3], rtol=1e-7)


def test_two_values_do_not_set_off_an_endless_trend():
    assert forecast([1, 40, 45, 38], horizons=[28]).max() <= 45 + 3 * 44


def test_working_days_have_a_year_too():
    days = pd.bdate_range("2015-01-01", periods=1300)
    mean = 100 + 25 * np.sin(2 * np.pi * days.day_of_year.to_numpy() / 365.25)
    data = on_table(days, mean + np.random.default_rng(11).normal(0, 4, 1300), "20 bars", "future_value")
    assert np.nanstd((data.ready_made["smoothing"] - data.labels)[600:]) < 4.3


def test_an_autoregression_below_zero_is_learned():
    series = lfilter([1], [1, -0.7], np.random.default_rng(3).normal(size=(10, 1200))) - 20
    assert excess(series, -20 + 0.7**3 * (np.roll(series, 3, axis=1) + 20), 400, horizon=3) < 1.03


@pytest.mark.parametrize("values", [[5.0], [0.0] * 300, [-3.0] * 300, [1e12] * 300, [np.nan, np.nan, 2.0, np.nan]])
def test_a_constant_is_forecast_as_itself_from_its_first_value(values):
    np.testing.assert_allclose(forecast(values, horizons=[4])[0, 0], pd.Series(values).ffill())


def test_hourly_rows_have_a_day_and_a_week_also_across_gaps():
    times = pd.date_range("2020-01-06", periods=24 * 7 * 20, freq="h")
    mean = 100 + 20 * np.sin(times.hour * np.pi / 12) * np.where(times.day_of_week > 4, -1, 1)
    draws = np.random.default_rng(4)
    kept = np.repeat(draws.random(len(times) // 5) > 0.05, 5)
    data = on_table(times[kept], (mean + draws.normal(size=len(times)))[kept], "24h", "future_value")
    assert np.nanstd((data.ready_made["smoothing"] - data.labels)[-1000:]) < 2


def test_a_week_of_trading_days_stays_in_step_over_holidays():
    draws = np.random.default_rng(5)
    days = pd.bdate_range("2020-01-01", periods=900)
    days = days[draws.random(900) > 0.04]
    data = on_table(days, 100 + 10 * days.day_of_week + draws.normal(size=len(days)), "1 bar", "future_value")
    assert np.nanstd((data.ready_made["smoothing"] - data.labels)[100:]) < 1.3


@pytest.mark.parametrize(
    ("kind", "horizon", "delay", "unknown"),
    [
        ("future_return", "3 bars", None, 0),
        ("direction", "2d", None, 0),
        ("future_value", "1 bar", "2 bars", 2),
        ("future_return", "1 bar", "3d", 2),
        ("as_is", "0 bars", None, 1),
        ("as_is", "4 bars", None, 4),
        ("as_is", "4d", "1d", 4),
    ],
)
def test_no_baseline_reads_a_value_before_it_is_known(kind, horizon, delay, unknown):
    """`unknown` rows, up to the last one compared, are changed as well as all later ones."""
    draws = np.random.default_rng(6)
    days = pd.date_range("2020-01-01", periods=500).delete([50, 51, 120, 398])
    values = 100 + draws.normal(size=len(days)) + 5 * days.day_of_week.to_numpy()
    changed = np.r_[values[: 400 - unknown], draws.uniform(1, 9, len(days) - 400 + unknown)]
    preparation = {"delays": {"price": delay} if delay else {}}
    first, second = (on_table(days, each, horizon, kind, preparation=preparation) for each in (values, changed))
    assert np.isfinite(first.ready_made["smoothing"][10:]).all()
    for name, forecasts in first.ready_made.items():
        np.testing.assert_array_equal(second.ready_made[name][:400], forecasts[:400], err_msg=name)


def test_a_very_long_series_is_forecast_in_pieces_that_each_have_a_run_up(monkeypatch):
    counts = np.random.default_rng(7).poisson(np.resize(50 * WEEK, 2500)).astype(float)
    counts[[400, 1000, 1400]] = np.nan
    whole, second = forecast(counts)[0, 0], forecast(counts[399:2000])[0, 0, 601:]
    monkeypatch.setattr("engine.models.smoothing.forecasts._LONGEST_PIECE", 1000)
    monkeypatch.setattr("engine.models.smoothing.forecasts._RUN_UP", 600)
    pieces = forecast(counts)[0, 0]
    np.testing.assert_allclose(pieces[:1000], whole[:1000])
    np.testing.assert_allclose(pieces[1000:2000], second)
    np.testing.assert_allclose(pieces[2000:], whole[2000:], rtol=0.15)


def test_forecasts_that_were_made_ahead_are_not_made_again(monkeypatch):
    prepared = prepared_of(walks(2))
    smooth_ahead(prepared.study, prepared.labelled)
    monkeypatch.delattr("engine.models.smoothing.steps.smoothing_forecasts")
    data, _ = dataset_for(prepared.study, prepared.labelled, prepared.visible)
    assert np.isfinite(data.ready_made["smoothing"]).all()


def test_a_series_with_no_value_has_no_forecast():
    assert np.isnan(forecast([np.nan] * 5)).all()
