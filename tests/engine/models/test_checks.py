"""Each parameter works as its library documents, or is refused before anything is fitted."""

import numpy as np
import pytest

from engine.core.findings import UserError
from engine.models.baseline_inputs import bare_dataset
from engine.models.boosting_names import USUAL_NAMES
from engine.models.build import specs_for
from engine.models.checks import check_names
from engine.models.fitting import Fitted, fit
from engine.models.preprocessing import Preprocessor
from tests.building import plain, prepared_of

ROWS = np.arange(300)
CLASSES = {"target": {"column": "kind", "kind": "as_is"}}
COLOURED = {"features": {"colour": "colour", "a": "a", "b": "b"}}


def spec_and_data(model, frame=None, **tables):
    frame = plain(300).assign(colour=["red", "green", "blue"] * 100) if frame is None else frame
    prepared = prepared_of(frame, models=[model], split={"strategy": "kfold", "group": False}, **tables)
    return specs_for(prepared.study, prepared.labelled)[0], bare_dataset(prepared.study, prepared.labelled)


def fitted(model, frame=None, **tables):
    spec, data = spec_and_data(model, frame, **tables)
    return fit(Preprocessor(data, spec, ROWS), spec, spec.candidates[0] if spec.candidates else {})


def refusal(model, **tables):
    with pytest.raises(UserError) as refused:
        spec_and_data(model, **tables)
    return refused.value


@pytest.mark.parametrize("table", ["params", "tune"])
@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        *(({"kind": "lightgbm"}, name, "x") for name in ("machines", "workers", "nodes", "mlist", "fs", "data")),
        ({"kind": "lightgbm"}, "num_machines", 2),
        ({"kind": "lightgbm"}, "forcedbins_filename", "bins.json"),
        ({"kind": "lightgbm"}, "boosting_type", "gbdt num_machines=2"),
        ({"kind": "lightgbm"}, "metric", ["l2", "l1\nfs=splits.json"]),
        ({"kind": "xgboost"}, "kwargs", {"eta": 0.1}),
        ({"kind": "custom", "estimator": "lightgbm.sklearn.LGBMRegressor"}, "nodes", "x"),
        ({"kind": "custom", "estimator": "mine.Model"}, "memory", "cache"),
        ({"kind": "custom", "estimator": "mine.Model"}, "train_dir", "logs"),
        ({"kind": "custom", "estimator": "mine.Model"}, "nodes", "a.invalid:1"),
        ({"kind": "custom", "estimator": "mine.Model"}, "options", {"model_file": "x"}),
        ({"kind": "custom", "estimator": "mine.Model"}, "weights", "https://a.invalid/w"),
    ],
)
def test_nothing_that_could_reach_the_network_or_the_disk_gets_as_far_as_a_fit(model, table, name, value):
    error = refusal(model | {table: {name: [value] if table == "tune" else value}})
    assert error.key == f"models.0.{table}.{name}"


@pytest.mark.parametrize(
    ("model", "tables", "words"),
    [
        ({"kind": "lightgbm", "params": {"num_leafs": 3}}, {}, "Did you mean ‘num_lea"),
        ({"kind": "xgboost", "tune": {"max_dept": [3]}}, {}, "Did you mean ‘max_depth’"),
        ({"kind": "xgboost", "params": {"eta": 0.1, "learning_rate": 0.2}}, {}, "another name"),
        ({"kind": "lightgbm", "params": {"subsample": 0.5, "bagging_freq": 0}}, {}, "does nothing"),
        ({"kind": "xgboost", "params": {"early_stopping_rounds": 5}}, {}, "validation set"),
        ({"kind": "xgboost", "params": {"missing": -999}}, {}, "standardising changes"),
        ({"kind": "ridge", "params": {"fit_intercept": False}}, {}, "intercept back"),
        ({"kind": "mlp", "params": {"loss": "poisson"}}, {}, "negative"),
        ({"kind": "lightgbm", "params": {"class_weight": "balanced"}}, {}, "is a number"),
        ({"kind": "forest", "params": {"class_weight": {"low": 5}}}, CLASSES, "by name"),
        ({"kind": "svm", "params": {"class_weight": "balanced"}}, CLASSES, "undone"),
        ({"kind": "tree", "balance": True, "params": {"class_weight": "balanced"}}, CLASSES, "second time"),
        ({"kind": "svm", "balance": True, "params": {"probability": True}}, CLASSES, "ignores the weights"),
        ({"kind": "ridge", "params": {"C": 2.0}, "tune": {"alpha": [1, 2]}}, CLASSES, "both set the penalty"),
        ({"kind": "lasso", "params": {"alpha": 2.0}, "tune": {"C": [1, 2]}}, CLASSES, "both set the penalty"),
        ({"kind": "svm", "params": {"kernel": "precomputed"}}, {}, "given features"),
        ({"kind": "tree", "params": {"monotonic_cst": [1]}}, {}, "each of the 2 features"),
        ({"kind": "tree", "params": {"monotonic_cst": [1, 0, 0]}}, COLOURED, "no order"),
        ({"kind": "boosting", "params": {"interaction_cst": [[0], [1, 2]]}}, COLOURED, "by position"),
        ({"kind": "boosting", "params": {"categorical_features": [0]}}, COLOURED, "column of its own"),
    ],
)
def test_what_would_be_ignored_or_misapplied_is_refused_and_each_button_mends_it(model, tables, words):
    error = refusal(model, **tables)
    assert words in str(error)
    study = prepared_of(plain(300).assign(colour=["red", "blue"] * 150), models=[model], **tables).study
    for fix in error.fixes:
        spec_and_data(study.changed(fix.changes).models[0].model_dump(), **tables)


def test_a_misspelt_name_of_a_scikit_learn_model_gets_a_suggestion():
    prepared = prepared_of(plain(), models=[{"kind": "ridge", "params": {"alfa": 1}}])
    with pytest.raises(UserError, match="Did you mean ‘alpha’"):
        check_names(specs_for(prepared.study, prepared.labelled)[0], prepared.study.models[0], "models.0")


def test_the_lightgbm_aliases_are_the_librarys_own():
    from lightgbm.basic import _ConfigAliases

    groups = [set(names) for names in _ConfigAliases._get_all_param_aliases().values()]
    for name, usual in USUAL_NAMES["lightgbm"].items():
        assert name in ("class_weight", "importance_type") or any({name, usual} <= group for group in groups), name


@pytest.mark.parametrize("table", ["params", "tune"])
@pytest.mark.parametrize(
    ("kind", "given", "meant"),
    [
        ("xgboost", {"eta": 0.01, "lambda": 50}, {"learning_rate": 0.01, "reg_lambda": 50}),
        ("lightgbm", {"eta": 0.01, "min_data": 60}, {"learning_rate": 0.01, "min_child_samples": 60}),
        ("lightgbm", {"subsample": 0.5, "seed": 3}, {"subsample": 0.5, "subsample_freq": 1, "random_state": 3}),
    ],
)
def test_aliases_and_subsampling_give_the_librarys_numbers(kind, table, given, meant):
    values = {name: [value] for name, value in given.items()} if table == "tune" else given
    model = {"kind": kind, "scale": False, "params": {"n_estimators": 5}}
    ours, frame = fitted(model | {table: model.get(table, {}) | values}), plain(300)
    oracle = type(ours.estimator)(n_estimators=5, n_jobs=1, verbosity=-(kind == "lightgbm"), **meant)
    features = frame[["a", "b"]].to_numpy()
    np.testing.assert_allclose(ours.predict(ROWS)[0], oracle.fit(features, frame["y"]).predict(features), rtol=1e-5)


def test_a_poisson_forest_is_fitted_on_the_counts_themselves():
    from sklearn.ensemble import RandomForestRegressor

    frame, params = plain(300), {"criterion": "poisson", "n_estimators": 5}
    counts = frame.assign(y=np.random.default_rng(0).poisson(np.exp(frame["a"] + 1)))
    features = frame[["a", "b"]].to_numpy()
    oracle = RandomForestRegressor(**params, random_state=0).fit(features, counts["y"])
    ours = fitted({"kind": "forest", "params": params}, counts, seed=0)
    np.testing.assert_allclose(ours.predict(ROWS)[0], oracle.predict(features))
    with pytest.raises(ValueError, match="negative"):
        fitted({"kind": "forest", "params": params}, frame)


@pytest.mark.parametrize("signs", [[0, 0, 1], {"b": 1}])
@pytest.mark.parametrize(
    ("kind", "name"),
    [("tree", "monotonic_cst"), ("boosting", "monotonic_cst"), ("lightgbm", "mc"), ("xgboost", "monotone_constraints")],
)
def test_a_monotonic_constraint_holds_for_its_own_feature_beside_categories(kind, name, signs):
    """The target falls with `b` and rises with `a`, so only the right constraint stops the fall."""
    model = fitted({"kind": kind, "params": {name: signs}}, **COLOURED)
    steps, zeros, rows = np.linspace(-2, 2, 30), np.zeros(30), ROWS[:30]
    assert (np.diff(model.predict(rows, np.column_stack([zeros, zeros, steps]))[0]) >= 0).all()
    assert np.ptp(model.predict(rows, np.column_stack([zeros, steps, zeros]))[0]) > 3


def test_a_monotonic_constraint_keeps_its_direction_when_classes_are_learned_by_name():
    spec, data = spec_and_data({"kind": "tree", "params": {"monotonic_cst": [0, 1], "max_depth": 3}}, **CLASSES)
    numbered, named = (
        Fitted(Preprocessor(data, spec, ROWS), spec.build({}, 300), names).predict(ROWS)[1]
        for names in (None, np.array(["z", "a"], dtype=object))
    )
    np.testing.assert_allclose(named, numbered)
