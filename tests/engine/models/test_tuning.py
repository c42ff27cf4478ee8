import numpy as np
import pytest
from sklearn import ensemble, linear_model, neighbors, tree
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit

from engine.models.build import candidates_for
from engine.splits.plan import Role
from engine.study.models import ModelSettings
from tests.building import plain, prepared_of, rows_in, run, standardised, walks

CASES = [
    ("ridge", {"alpha": [0.01, 1.0, 30.0, 1000.0]}, linear_model.Ridge()),
    ("lasso", {"alpha": [0.001, 0.03, 0.3]}, linear_model.Lasso()),
    ("knn", {"n_neighbors": [9, 1, 4], "weights": ["uniform", "distance"]}, neighbors.KNeighborsRegressor()),
    ("tree", {"max_depth": [1, None, 3]}, tree.DecisionTreeRegressor(random_state=0)),
    ("forest", {"n_estimators": [2, 7, 4], "max_depth": [2, 4]}, ensemble.RandomForestRegressor(random_state=0)),
    ("boosting", {"max_iter": [2, 5, 11]}, ensemble.HistGradientBoostingRegressor()),
    ("logistic", {"C": [0.001, 1.0]}, linear_model.LogisticRegression()),
    ("knn", {"n_neighbors": [9, 1, 4]}, neighbors.KNeighborsClassifier()),
    ("extra_trees", {"n_estimators": [2, 7]}, ensemble.ExtraTreesClassifier(random_state=0)),
    ("boosting", {"max_iter": [2, 11]}, ensemble.HistGradientBoostingClassifier()),
]


@pytest.mark.parametrize(("kind", "grid", "estimator"), CASES, ids=[type(case[2]).__name__ for case in CASES])
@pytest.mark.parametrize("timed", [True, False])
def test_tuning_equals_grid_search_on_the_same_inner_folds(kind, grid, estimator, timed):
    classify = estimator.__sklearn_tags__().estimator_type == "classifier"
    tables = {"split": {"strategy": "single"}, "models": [{"kind": kind, "tune": grid}]}
    if timed:
        features = {"x": "x", "now": "price"}
        prepared = prepared_of(
            walks(rows=300), "4 bars", "direction" if classify else "future_value", features=features, **tables
        )
    else:
        # Rounded features make neighbours tie.
        prepared = prepared_of(
            plain().round(1), target={"column": "kind" if classify else "y", "kind": "as_is"}, **tables
        )
    results, labelled = run(prepared), prepared.labelled
    prefix = f"{'' if classify else 'regressor__'}{type(estimator).__name__.lower()}__"
    search = GridSearchCV(
        standardised(estimator, classify),
        {prefix + name: values for name, values in grid.items()},
        scoring="neg_brier_score" if classify else "neg_mean_squared_error",
        cv=TimeSeriesSplit(3, gap=4) if timed else KFold(3, shuffle=True, random_state=0),
    )
    train = rows_in(prepared.plan, Role.TRAIN)
    search.fit(labelled.features[train], labelled.labels[train])
    model = results.models[0]
    np.testing.assert_allclose(model.tuning_loss[0], -search.cv_results_["mean_test_score"], rtol=1e-6)
    np.testing.assert_allclose(model.predicted, search.predict(labelled.features[results.tested.row]), rtol=1e-6)


def test_a_candidate_that_cannot_be_fitted_is_passed_over():
    results = run(prepared_of(plain(), models=[{"kind": "knn", "tune": {"n_neighbors": [3, 5, 5000]}}]))
    assert np.isfinite(results.models[0].predicted).all()
    assert np.isnan(results.models[0].tuning_loss).all(axis=0).tolist() == [False, False, True]


def test_a_random_sample_is_seeded():
    model = ModelSettings(kind="tree", tune={"max_depth": list(range(1, 30)), "min_samples_leaf": [1, 5, 9]}, tries=6)
    first = candidates_for(model, seed=1)
    assert len({tuple(candidate.values()) for candidate in first}) == 6
    assert candidates_for(model, seed=1) == first != candidates_for(model, seed=2)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
def test_boosting_on_inner_folds_too_short_to_split_equals_grid_search(loss):
    grid, params = {"max_iter": [1, 4, 9]}, {"loss": loss}
    models = [{"kind": "boosting", "params": params, "tune": grid}]
    prepared = prepared_of(
        walks(rows=180),
        "4 bars",
        "future_value",
        features={"now": "price"},
        split={"strategy": "single"},
        models=models,
    )
    train, inner = rows_in(prepared.plan, Role.TRAIN), TimeSeriesSplit(3, gap=4)
    assert len(next(inner.split(train))[0]) < 40
    search = GridSearchCV(
        standardised(ensemble.HistGradientBoostingRegressor(**params), False),
        {"regressor__histgradientboostingregressor__max_iter": grid["max_iter"]},
        scoring="neg_mean_squared_error",
        cv=inner,
    ).fit(prepared.labelled.features[train], prepared.labelled.labels[train])
    np.testing.assert_allclose(
        run(prepared).models[0].tuning_loss[0], -search.cv_results_["mean_test_score"], rtol=1e-6
    )
