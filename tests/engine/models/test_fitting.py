import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import ensemble, linear_model, neighbors, svm, tree

from engine.core.findings import UserError
from engine.results.results import Status
from engine.scoring.scores import score
from engine.splits.plan import Role
from engine.study.catalogue import KINDS
from engine.study.toml import load_study
from engine.workflow.pipeline import prepare
from tests.building import plain, plain_predictions, prepared_of, rows_in, run, standardised, walks

FITTED_KINDS = [name for name in KINDS if name not in ("custom", "column", "ets", "arima")]
SINGLE = {"strategy": "single"}


def test_ridge_on_the_coins_equals_a_plain_purged_loop(shared):
    results = run(prepare(load_study(shared / "studies/crypto_blocks.toml")))
    coins = pd.read_csv(shared / "data/crypto_hourly_2019.csv", parse_dates=["date_time_utc"])
    expected = []
    for _, coin in coins.drop_duplicates(["symbol", "date_time_utc"], keep="last").groupby("symbol"):
        price = coin.set_index("date_time_utc")["price_usd"].sort_index()
        rows = pd.DataFrame({hours: price.shift(hours, "h") for hours in (0, 1, 2, 3, 6, 12, 24, -24)}).loc[price.index]
        size = len(rows) // 5
        for start in range(0, 4 * size, size):
            train, test = rows[start : start + size * 4 // 5], rows[start + size * 4 // 5 : start + size]
            train, test = train[train.index + pd.Timedelta("24h") < test.index[0]].dropna().values, test.dropna().values
            expected.append(standardised(linear_model.Ridge()).fit(train[:, :-1], train[:, -1]).predict(test[:, :-1]))
    np.testing.assert_allclose(results.model("ridge").predicted, np.concatenate(expected), rtol=1e-8)


@given(
    seed=st.integers(0, 10**6),
    unit=st.sampled_from([1e-8, 1.0, 1e8]),
    twin_noise=st.sampled_from([0, 1e-9, 1e-5, 1e-3]),
    split=st.sampled_from(
        [{"folds": 6}, {"train": "60 bars", "test": "25 bars"}, {"strategy": "kfold", "shuffle": True}]
    ),
    pooled=st.booleans(),
)
def test_batched_least_squares_equals_the_plain_pipeline(seed, unit, twin_noise, split, pooled):
    frame = walks(2, 180, seed=seed)
    frame = frame.assign(price=frame["price"] * unit, flat=0.1 * unit)
    frame["twin"] = frame["price"] * (1 + twin_noise * frame["x"])
    features = {"now": "price", "twin": "twin", "flat": "flat"} | {f"lag{n}": f"lag(price, '{n}h')" for n in (1, 2, 3)}
    scope = "pooled" if pooled else "per_symbol"
    models = [{"kind": "linear", "scope": scope}, {"kind": "ridge", "scope": scope, "params": {"alpha": 0.3}}]
    kind = "future_return" if pooled else "future_value"
    prepared = prepared_of(frame, "2h", kind, features=features, split=split, models=models)
    for model, oracle in zip(
        run(prepared).models, (linear_model.LinearRegression(), linear_model.Ridge(0.3)), strict=False
    ):
        expected = plain_predictions(prepared, lambda oracle=oracle: standardised(oracle), pooled)
        np.testing.assert_allclose(model.predicted, expected, rtol=0, atol=1e-6 * np.nanstd(expected))


@pytest.mark.parametrize(
    ("kind", "params", "oracle"),
    [
        ("lasso", {}, linear_model.Lasso(0.01)),
        ("knn", {}, neighbors.KNeighborsRegressor()),
        ("svm", {}, svm.SVR()),
        ("tree", {"max_depth": 4}, tree.DecisionTreeRegressor(max_depth=4, random_state=7)),
        ("forest", {"n_estimators": 9}, ensemble.RandomForestRegressor(9, random_state=7)),
        (
            "forest",
            {"n_estimators": 9, "max_features": 1},
            ensemble.RandomForestRegressor(9, max_features=1, random_state=7),
        ),
        (
            "forest",
            {"n_estimators": 9, "max_samples": 0.5},
            ensemble.RandomForestRegressor(9, max_samples=0.5, random_state=7),
        ),
        ("extra_trees", {"n_estimators": 9}, ensemble.ExtraTreesRegressor(9, random_state=7)),
        ("boosting", {"max_iter": 9}, ensemble.HistGradientBoostingRegressor(max_iter=9)),
        ("logistic", {}, linear_model.LogisticRegression()),
        ("forest", {"n_estimators": 9}, ensemble.RandomForestClassifier(9, random_state=7)),
        ("extra_trees", {"n_estimators": 9}, ensemble.ExtraTreesClassifier(9, random_state=7)),
    ],
    ids=str,
)
@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_models_equal_the_plain_pipeline(kind, params, oracle, unit):
    classify = oracle.__sklearn_tags__().estimator_type == "classifier"
    frame = walks(2, 150).assign(flat=3.0)
    prepared = prepared_of(
        frame.assign(price=frame["price"] * unit),
        kind="direction" if classify else "future_value",
        seed=7,
        features={"now": "price", "before": "lag(price, '1h')", "x": "x", "flat": "flat"},
        split={"folds": 2},
        models=[{"kind": kind, "params": params}],
    )
    expected = plain_predictions(prepared, lambda: standardised(oracle, classify))
    np.testing.assert_allclose(run(prepared).models[0].predicted, expected, rtol=1e-6)


@pytest.mark.parametrize("kind", [name for name in FITTED_KINDS if KINDS[name].regressor])
def test_every_regressor_learns_as_well_at_a_tiny_unit(kind):
    frame = plain(300).drop(columns="kind")
    variants = (prepared_of(frame * unit, split=SINGLE, models=[{"kind": kind}]) for unit in (1, 1e-8))
    usual, tiny = (score(run(prepared)).skill(kind) for prepared in variants)
    assert usual > 0.5
    assert tiny == pytest.approx(usual, abs=0.02)


@pytest.mark.parametrize("classes", [2, 3])
def test_every_classifier_learns_classes(classes):
    frame = plain(300)
    frame["y"] = pd.qcut(frame["y"], classes, labels=list("cab")[:classes]).astype(str)
    kinds = [name for name in FITTED_KINDS if KINDS[name].classifier]
    results = run(prepared_of(frame, split=SINGLE, models=[{"kind": kind} for kind in kinds]))
    for kind in kinds:
        assert score(results).overall(kind, "accuracy") > 1 / classes + 0.2, kind
        np.testing.assert_allclose(results.model(kind).probabilities.sum(axis=1), 1, rtol=1e-6)


@pytest.mark.parametrize(
    "split",
    [
        {"folds": 2},
        {"strategy": "blocks", "blocks": 2},
        {"strategy": "kfold", "folds": 2},
        SINGLE,
        {"strategy": "combinatorial", "groups": 3},
    ],
    ids=str,
)
def test_every_model_runs_pooled_and_per_symbol_on_a_ragged_panel(split):
    def small(kind):
        return {param.name: 3 for param in KINDS[kind].params if param.name in ("n_estimators", "max_iter")}

    models = [
        {"kind": kind, "name": f"{kind} {scope}", "scope": scope, "params": small(kind)}
        for kind in FITTED_KINDS
        for scope in ("per_symbol", "pooled")
        if KINDS[kind].regressor
    ]
    results = run(prepared_of(walks(2, 200).drop(range(200, 240)), kind="future_value", split=split, models=models))
    for model in results.models:
        assert list(model.status == Status.OK) == list(results.plan.skip == 0), model.failures


def test_test_rows_teach_the_pipeline_nothing():
    frame = walks(rows=200)
    huge = frame.copy()
    huge.loc[150:, "x"] *= 1e6
    models = [{"kind": "ridge"}, {"kind": "knn"}, {"kind": "lasso", "tune": {"alpha": [0.01, 0.1]}}]
    usual, changed = (run(prepared_of(data, split=SINGLE, models=models)) for data in (frame, huge))
    for before, after in zip(usual.models, changed.models, strict=True):
        np.testing.assert_array_equal(before.predicted[:10], after.predicted[:10])
        assert before.train_scores["mse"] == after.train_scores["mse"]


def test_cubist_takes_any_feature_name():
    features = {"a:b": "a", "c,d": "b", "outcome": "a * b"}
    results = run(prepared_of(plain(), split=SINGLE, features=features, models=[{"kind": "cubist"}]))
    assert score(results).skill("cubist") > 0.5


@pytest.mark.parametrize("kind", ["logistic", "xgboost", "forest"])
def test_a_class_and_a_category_seen_only_in_the_test_are_scored(kind):
    frame = plain().assign(colour=["red", "blue"] * 95 + ["green"] * 10)
    frame.loc[195:, "kind"] = "extreme"
    tables = {"target": {"column": "kind", "kind": "as_is"}, "features": {"a": "a", "b": "b", "colour": "colour"}}
    results = run(prepared_of(frame, split=SINGLE | {"shuffle": False}, models=[{"kind": kind}], **tables))
    confusion = score(results).confusion(kind)
    assert results.classes == ("extreme", "high", "low")
    assert (confusion[0].sum(), confusion[:, 0].sum()) == (5, 0)
    assert np.trace(confusion) > 40


def test_imputing_keeps_rows_and_learns_from_the_training_rows():
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline

    frame = plain()
    frame.loc[::4, "a"] = np.nan
    prepared = prepared_of(frame, preparation={"impute": True}, split={"strategy": "kfold", "folds": 5})
    expected = plain_predictions(
        prepared,
        lambda: make_pipeline(SimpleImputer(strategy="median", add_indicator=True), standardised(linear_model.Ridge())),
    )
    assert len(expected) == 200
    np.testing.assert_allclose(run(prepared).models[0].predicted, expected)


@pytest.mark.parametrize("kind", ["logistic", "knn"])
def test_class_weights_move_the_calls_but_not_the_probabilities(kind):
    frame = plain(3000)
    frame["y"] = np.where(frame["y"] > 4, "rare", "usual")
    params = {"n_neighbors": 40} if kind == "knn" else {}
    models = [{"kind": kind, "params": params}, {"kind": kind, "params": params, "name": "balanced", "balance": True}]
    results = run(prepared_of(frame, models=models))
    scores = score(results)
    assert scores.overall("balanced", "balanced_accuracy") > scores.overall(kind, "balanced_accuracy") + 0.05
    assert results.model("balanced").probabilities[:, 0].mean() == pytest.approx(
        (frame["y"] == "rare").mean(), abs=0.01
    )


def test_a_pooled_model_of_levels_scales_each_symbol_by_its_own_training_rows():
    frame = walks(3, 200)
    frame["price"] *= np.repeat([1e-6, 1, 1e6], 200)
    models = [{"kind": "ridge", "scope": "pooled"}]
    prepared = prepared_of(frame, kind="future_value", features={"p": "price"}, split=SINGLE, models=models)
    x, y = prepared.labelled.features[:, 0], prepared.labelled.labels
    trains = [rows_in(prepared.plan, Role.TRAIN, 0, symbol) for symbol in range(3)]
    scaled = [np.concatenate([(v[rows] - v[rows].mean()) / v[rows].std() for rows in trains]) for v in (x, y)]
    slope = linear_model.Ridge().fit(scaled[0][:, None], scaled[1]).coef_[0]
    expected = [
        (x[rows_in(prepared.plan, Role.TEST, 0, symbol)[:-1]] - x[rows].mean()) / x[rows].std() * slope * y[rows].std()
        + y[rows].mean()
        for symbol, rows in enumerate(trains)
    ]
    np.testing.assert_allclose(run(prepared).models[0].predicted, np.concatenate(expected))


def test_a_column_of_class_names_or_probabilities_is_scored():
    frame = plain().assign(
        named=lambda rows: rows["kind"].str.upper(), chance=lambda rows: np.where(rows["y"] > 0, 0.2, 0.8)
    )
    models = [{"kind": "column", "name": name, "column": name} for name in ("named", "chance")]
    scores = score(run(prepared_of(frame, target={"column": "kind", "kind": "as_is"}, models=models)))
    assert scores.overall("named", "accuracy") == scores.overall("chance", "accuracy") == 1
    assert scores.overall("chance", "brier") == pytest.approx(0.04)


def test_blanks_in_a_column_are_left_out_for_every_model():
    frame = walks(2, 120)
    frame.loc[[70, 71, 119, 200, *range(20, 35)], "x"] = np.nan
    models = [{"kind": "ridge"}, {"kind": "column", "column": "x"}]
    prepared = prepared_of(
        frame, "0 bars", "as_is", features={"p": "2 * price"}, split={"min_train_rows": 5}, models=models
    )
    results = run(prepared)
    assert list(results.tested.row) == [
        row for row in rows_in(prepared.plan, Role.TEST) if row not in (70, 71, 119, 200)
    ]
    assert list(results.model("column").status) == [Status.FAILED] + [Status.OK] * 9
    assert np.isfinite([score(results).skill("ridge"), score(results).skill("column")]).all()
    assert "4 test rows" in results.findings[0].message


def test_a_custom_class_is_imported_only_with_consent():
    name = "sklearn.linear_model.HuberRegressor"
    prepared = prepared_of(plain(), models=[{"kind": "custom", "estimator": name}])
    with pytest.raises(UserError, match=f"--trust {name}"):
        run(prepared)
    expected = plain_predictions(prepared, lambda: standardised(linear_model.HuberRegressor()))
    np.testing.assert_allclose(run(prepared, trusted={name}).models[0].predicted, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"kind": "ridge", "params": {"alfa": 1}}, "alfa.*alpha"),
        ({"kind": "tree", "params": {"max_depth": -1}}, "max_depth.*range"),
        ({"kind": "forest", "tune": {"n_estimators": [0, 5]}}, "n_estimators"),
        ({"kind": "logistic"}, "predicts classes"),
        ({"kind": "boosting", "params": {"early_stopping": True}}, "would shuffle"),
        ({"kind": "custom", "estimator": "pathlib.Path"}, "not a scikit-learn"),
        ({"kind": "column", "column": "nowhere"}, "nowhere"),
    ],
)
def test_settings_that_cannot_work_are_named(model, words):
    with pytest.raises(UserError, match=words) as refusal:
        run(prepared_of(walks(), models=[model]), trusted={"pathlib.Path"})
    assert refusal.value.key.startswith("models.0")
