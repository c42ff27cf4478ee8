"""Decisions, segments, drift and coefficients, each against an independent calculation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge

from engine.core.stability import shift_between
from engine.explain.drift import SCORE, overall_shifts
from engine.scoring.decisions import ranked_cases, rule_for
from engine.scoring.evaluation import evaluation_of
from engine.scoring.hurdles import scaled_loss
from engine.scoring.scores import score
from engine.scoring.segments import Breakdown, breakdown_sentence, is_worse
from engine.splits.plan import Role
from engine.study.decision import DecisionSettings
from engine.workflow.diagnostics import Diagnostics
from tests.building import prepared_of, rows_in, run, walks

CLASSES = {"column": "y", "kind": "as_is", "task": "classification"}
ONCE = {"folds": 5, "repeats": 1}
TUNED = DecisionSettings(miss_cost=4, tune=True)


def loans(rows=2000, seed=0, base=-1.5):
    """`chance` is the true probability, in steps that make ties."""
    draws = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": draws.normal(size=rows), "b": draws.normal(size=rows)})
    frame["region"] = draws.choice(list("NESW"), rows)
    frame["chance"] = (1 / (1 + np.exp(-base - 1.5 * frame.a))).round(2)
    return frame.assign(y=(draws.random(rows) < frame.chance).astype(int))


def scored(frame, models=({"kind": "column", "column": "chance"},), **tables):
    prepared = prepared_of(frame, **{"target": CLASSES, "split": ONCE, "models": list(models), **tables})
    return prepared, score(run(prepared, jobs=1))


@pytest.fixture(scope="module")
def frame():
    return loans()


@pytest.mark.parametrize("repeats", [1, 3])
def test_decisions_and_rankings_equal_scikit_learns(frame, repeats):
    ranked = ranked_cases(scored(frame, split={"folds": 5, "repeats": repeats})[1], "column")
    for chosen, threshold in (({}, 0.5), ({"miss_cost": 4}, 0.2), ({"miss_cost": 4, "threshold": 0.37}, 0.37)):
        decisions, flags = ranked.decided(own := DecisionSettings(**chosen)), frame.chance > threshold
        assert decisions.rule.threshold == threshold
        assert decisions.counts.tolist() == metrics.confusion_matrix(frame.y, flags).tolist()
        assert decisions.precision == pytest.approx(metrics.precision_score(frame.y, flags))
        assert decisions.recall == pytest.approx(metrics.recall_score(frame.y, flags))
        cost = np.where(frame.y, own.miss_cost * ~flags, flags).sum()
        gain = min(own.miss_cost * frame.y.sum(), (1 - frame.y).sum()) - cost
        assert decisions.gain == gain == ranked.gains(np.array([threshold]), own)[0]
    assert ranked.gini == pytest.approx(2 * metrics.roc_auc_score(frame.y, frame.chance) - 1)
    assert ranked.ks == pytest.approx(stats.ks_2samp(frame.chance[frame.y == 1], frame.chance[frame.y == 0]).statistic)
    assert ranked.average_precision == pytest.approx(metrics.average_precision_score(frame.y, frame.chance))
    shared = frame.assign(y=frame.groupby("chance").y.transform("mean")).sort_values("chance", ascending=False)
    tenths = shared.groupby(np.arange(2000) // 200)
    np.testing.assert_allclose(ranked.deciles["lift"], tenths.y.mean() / frame.y.mean())
    np.testing.assert_allclose(ranked.deciles["found"], tenths.y.sum().cumsum() / frame.y.sum())
    np.testing.assert_allclose(ranked.deciles["predicted"], tenths.chance.mean())


@pytest.mark.parametrize("dated", [False, True])
def test_a_tuned_threshold_is_counted_only_on_rows_that_did_not_choose_it(frame, dated):
    frame = frame.assign(chance=frame.chance**3)
    if dated:
        frame = frame.assign(time=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(2000) // 10, "D"))
    tables = {"question": "cases", "target": CLASSES | {"horizon": "1d"}, "features": {}, "split": {"folds": 4}}
    _, scores = scored(frame, **tables) if dated else scored(frame)
    tested, fold = frame.iloc[scores.results.tested.row], scores.results.tested.cell
    grid = sorted([0, 1, *1 / (1 + np.exp(-np.linspace(-10, 10, 401)))], key=lambda each: abs(each - 0.2))

    def cheapest(rows):
        y, chance = rows.y.to_numpy(), rows.chance.to_numpy()
        return min(grid, key=lambda at: np.where(y, 4 * (chance <= at), chance > at).sum()) if len(rows) else 0.2

    thresholds = np.array([cheapest(tested[fold < at if dated else fold != at]) for at in range(fold.max() + 1)])
    decisions = ranked_cases(scores, "column").decided(TUNED)
    assert decisions.counts.tolist() == metrics.confusion_matrix(tested.y, tested.chance > thresholds[fold]).tolist()
    rule = rule_for(scores.results, "column", TUNED)
    assert rule.threshold == cheapest(tested) < 0.05
    decided = rule.decide(np.array([[0.1, 0.9], [0.0, 1.0], [np.nan, np.nan]]), ("1", "0"))
    np.testing.assert_equal(decided, [0, 1, np.nan])


def test_a_breakdown_equals_a_grouped_sum_and_names_the_weak_segment():
    frame = loans(6000)
    frame.loc[frame.region == "N", "chance"] = np.random.default_rng(1).permutation(frame.chance[frame.region == "N"])
    frame.loc[::50, "b"] = np.nan
    prepared, scores = scored(frame)
    results, breakdown = scores.results, Breakdown(scores, "column", prepared.table)
    rows = frame.iloc[results.tested.row].assign(base=results.model("majority").probabilities[:, 1])
    rows = rows.assign(loss=(rows.y - rows.chance) ** 2, other=(rows.y - rows.base) ** 2)
    edges = np.quantile(rows.b.dropna(), [0.2, 0.4, 0.6, 0.8], method="inverted_cdf")
    for column, groups in (("region", rows.region), ("b", pd.cut(rows.b, [-np.inf, *edges, np.inf]))):
        lines, grouped = breakdown.by(column), rows.groupby(groups, dropna=False)
        np.testing.assert_allclose(lines["skill"], 1 - grouped.loss.sum() / grouped.other.sum())
        np.testing.assert_allclose(lines[["actual", "predicted"]], grouped[["y", "chance"]].mean())
        assert lines["rows"].tolist() == grouped.size().tolist()
    east = rows[rows.region == "E"]
    draws = np.random.default_rng(0).integers(len(east), size=(1000, len(east)))
    skills = 1 - east.loss.to_numpy()[draws].sum(axis=1) / east.other.to_numpy()[draws].sum(axis=1)
    line = breakdown.by("region").iloc[0]
    np.testing.assert_allclose([line.low, line.high], np.quantile(skills, [0.05, 0.95]), atol=0.008)
    lines = breakdown.everywhere()
    assert "y" not in breakdown.columns and "region: N" in breakdown_sentence("column", lines)
    assert lines["segment"][is_worse(lines) & (lines["column"] == "region")].tolist() == ["N"]


def test_a_segment_without_a_pattern_is_named_and_a_range_where_the_baseline_is_right_is_not():
    frame = loans(8000)
    frame.loc[frame.region == "N", "chance"] = 0.2
    frame["y"] = (np.random.default_rng(2).random(8000) < frame.chance).astype(int)
    prepared, scores = scored(frame)
    lines = Breakdown(scores, "column", prepared.table).by("region", "a", "b")
    assert lines["segment"][is_worse(lines)].tolist() == ["N"]


@pytest.mark.parametrize("base", [-1.5, -4.5])
def test_segments_that_do_not_matter_are_seldom_named(base):
    frame = loans(3000, base=base)
    prepared, scores = scored(frame)
    draws = np.random.default_rng(0)
    noise = pd.DataFrame({f"n{at}": pd.Categorical(draws.integers(2 + at % 25, size=3000)) for at in range(100)})
    breakdown = Breakdown(scores, "column", replace(prepared.table, frame=noise))
    assert sum(is_worse(breakdown.by(column)).any() for column in noise) <= 5


def test_a_panel_is_broken_down_by_symbol_and_date():
    prepared = prepared_of(walks(symbols=3, rows=600, freq="D"))
    scores = score(run(prepared, jobs=1))
    breakdown = Breakdown(scores, "ridge", prepared.table)
    assert breakdown.columns == ["(series)", "(year)", "(month)", "(weekday)", "price", "x"]
    loss = {name: scaled_loss(scores, name) for name in ("ridge", scores.best_baseline)}
    dates = pd.to_datetime(scores.results.tested.time, unit="us")
    symbols = np.array(prepared.table.symbols)[prepared.table.symbol_of_row[scores.results.tested.row]]
    parts = {"(series)": symbols, "(year)": dates.year.astype(str), "(month)": dates.month_name()}
    for column, groups in (parts | {"(weekday)": dates.day_name()}).items():
        sums, lines = pd.DataFrame(loss).groupby(groups).sum(), breakdown.by(column).set_index("segment")
        np.testing.assert_allclose(lines["skill"][sums.index], 1 - sums["ridge"] / sums[scores.best_baseline])


def plain_psi(reference, current):
    edges = np.unique(reference[~np.isnan(reference)])
    if len(edges) > 10:
        known = np.sort(reference[~np.isnan(reference)])
        edges = np.unique([known[np.arange(1, len(known) + 1) * 10 >= tenth * len(known)][0] for tenth in range(1, 10)])
    bins = [pd.cut(each, [-np.inf, *edges, np.inf]).codes for each in (reference, current)]
    counts = pd.concat([pd.Series(each).value_counts() for each in bins], axis=1).fillna(0.5)
    before, after = counts.iloc[:, 0] / len(reference), counts.iloc[:, 1] / len(current)
    return ((after - before) * np.log(after / before)).sum()


SAMPLES = st.lists(st.integers(-20, 20).map(float) | st.just(np.nan), min_size=1, max_size=80).map(np.array)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(SAMPLES, SAMPLES)
def test_the_psi_equals_a_plain_one(reference, current):
    assert shift_between(reference, current).psi == pytest.approx(plain_psi(reference, current))


def test_the_psi_of_categories_counts_new_ones_and_blanks():
    reference, current = np.repeat([0.0, 1, np.nan], [50, 40, 10]), np.repeat([0.0, 1, 2, np.nan], [20, 40, 10, 30])
    expected = 0.3 * np.log(2.5) + 0.095 * np.log(20) + 0.2 * np.log(3)
    assert shift_between(reference, current, categorical=True).psi == pytest.approx(expected)


def test_the_calendar_is_not_reported_as_drift(frame):
    frame = frame.assign(time=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(frame)) // 5, "D"))
    tables = {"question": "cases", "target": CLASSES | {"horizon": "5d"}, "split": {"folds": 3}}
    prepared, scores = scored(frame, [{"kind": "logistic"}], features={"month": "month()", "a": "a"}, **tables)
    assert list(Diagnostics(evaluation_of(scores.results), prepared.table).shifts) == [SCORE, "a"]


def test_drift_and_coefficients_equal_those_of_plain_fits(frame):
    days = np.arange(len(frame)) // 10
    frame = frame.assign(time=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"), b=frame.b + days / 60)
    frame.loc[::7, "a"] = np.nan
    tables = {"question": "cases", "target": CLASSES | {"horizon": "5d"}, "split": {"folds": 3}}
    features = {name: name for name in ("a", "b", "region")}
    prepared, scores = scored(frame, [{"kind": "logistic"}], features=features, **tables)
    found, fits = Diagnostics(evaluation_of(scores.results), prepared.table), []
    for fold in range(3):
        train, test = (
            [row for row in rows_in(prepared.plan, role, fold) if prepared.labelled.usable[row]]
            for role in (Role.TRAIN, Role.TEST)
        )
        terms = frame[["a", "b"]].fillna(frame.a[train].median()).assign(**{"a is blank": frame.a.isna()})
        terms = terms.join(pd.get_dummies(frame.region, prefix="region", prefix_sep=" = ")).astype(float)
        terms = (terms - terms.loc[train].mean()) / terms.loc[train].std(ddof=0)
        model = LogisticRegression().fit(terms.loc[train], frame.y[train])
        fits.append(pd.Series(model.coef_[0], terms.columns))
        chances = model.predict_proba(terms)[:, 1]
        for name, values in ((SCORE, chances), ("a", frame.a.to_numpy()), ("b", frame.b.to_numpy())):
            assert found.shifts[name][fold].psi == pytest.approx(plain_psi(values[train], values[test]))
    assert [name for name, shift in overall_shifts(scores.results, found.shifts).items() if shift.size] == ["b"]
    summary = found.coefficients["logistic"].summary().set_index("term")
    expected = pd.DataFrame(fits).agg(["mean", "std", "min", "max"]).T.loc[summary.index]
    assert len(summary) == 7
    np.testing.assert_allclose(summary[["mean", "sd", "low", "high"]], expected, atol=1e-6)


def test_coefficients_of_a_number_are_in_its_own_unit(frame):
    frame = frame.assign(y=100 * frame.a + 30 * frame.b)
    prepared, scores = scored(frame, [{"kind": "ridge"}], target={"column": "y", "kind": "as_is"})
    by_fit = Diagnostics(evaluation_of(scores.results), prepared.table).coefficients["ridge"].by_fit
    train = frame.iloc[rows_in(prepared.plan, Role.TRAIN, 0)]
    terms = train[["a", "b"]]
    np.testing.assert_allclose(by_fit[0], Ridge().fit(terms / terms.std(ddof=0), train.y).coef_)


def test_a_ranking_of_a_rare_class_is_a_signal_and_a_random_one_is_not():
    frame = loans(4000, base=-4.7)
    useful = frame.assign(chance=(1 / (1 + np.exp(2 - frame.a - 1.3 * frame.b))).round(4))
    model = evaluation_of(scored(useful)[1].results).verdict.models["column"]
    assert model.has_signal and model.skill < 0
    random = frame.assign(chance=frame.chance.to_numpy()[::-1])
    assert not evaluation_of(scored(random)[1].results).verdict.models["column"].has_signal


@pytest.mark.parametrize(("dates", "days", "wait"), [(1000, 1, "200d"), (8, 90, "30d")])
def test_dated_cases_get_a_verdict_however_long_the_wait_and_however_few_the_dates(frame, dates, days, wait):
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(2000) * dates // 2000 * days, "D")
    tables = {"question": "cases", "target": CLASSES | {"horizon": wait}, "features": {}, "split": {"folds": 4}}
    assert evaluation_of(scored(frame.assign(time=times), **tables)[1].results).verdict.verdict == "beats_baseline"


def test_a_series_that_is_called_cases_still_needs_ten_horizons():
    frame = walks(rows=1000, freq="D")
    frame = pd.concat([frame.assign(y=frame.price.shift(-200) - frame.price)] * 2).drop(columns="symbol")
    tables = {"question": "cases", "target": {"column": "y", "horizon": "200d"}, "split": {"folds": 4}}
    assert evaluation_of(scored(frame, [{"kind": "ridge"}], **tables)[1].results).verdict.verdict == "too_little_data"


def test_repeated_folds_seldom_make_a_signal_of_noise():
    signals = 0
    for seed in range(40):
        draws = np.random.default_rng(seed)
        frame = loans(150, seed).assign(y=(draws.random(150) < 0.3).astype(int))
        _, scores = scored(frame, [{"kind": "logistic"}], split={"folds": 5, "repeats": 3})
        signals += evaluation_of(scores.results).verdict.models["logistic"].has_signal
    assert signals <= 3
