import numpy as np

from engine.results.results import Status
from engine.run import keys
from engine.splits.plan import Role
from engine.study.catalogue import KINDS, ModelKind
from tests.building import prepared_of, rows_in, run, walks


def test_a_catalogue_entry_and_a_class_make_a_model_of_a_series_with_intervals(monkeypatch):
    traits = {"uses_features": False, "reads_history": True, "gives_intervals": True}
    kind = ModelKind("AR", "", implementation="tests.history_model.Autoregression", **traits)
    monkeypatch.setitem(KINDS, "ar", kind)
    monkeypatch.setattr("engine.run.shards.LARGE_BYTES", 0)
    prepared = prepared_of(walks(6), "1 bar", "future_value", models=[{"kind": "ar"}, {"kind": "ridge"}])
    results = run(prepared)
    model, labels = results.model("ar"), prepared.labelled.labels
    assert (model.status == Status.OK).all()
    assert results.model("ridge").interval is None
    train, test = (np.array(rows_in(prepared.plan, role, 0, 0)) for role in (Role.TRAIN, Role.TEST))
    mean = labels[train].mean()
    now, before = labels[train] - mean, labels[np.maximum(train - 1, 0)] - mean
    slope = now @ before / (before @ before)
    expected, reach = mean + slope * (labels[test - 1] - mean), abs(now - slope * before).max()
    np.testing.assert_allclose(model.predicted[: len(test)], expected)
    np.testing.assert_allclose(model.interval[: len(test)], expected[:, None] + [-reach, reach])


def test_stored_fits_are_not_reused_once_the_fitting_code_changes(monkeypatch, tmp_path):
    source = tmp_path / "models" / "fitting.py"
    source.parent.mkdir()
    monkeypatch.setattr(keys, "_ENGINE", tmp_path)
    monkeypatch.setattr(keys, "code_version", keys.code_version.__wrapped__)
    reused = []
    for text in ("a = 1", "a = 1", "a = 2"):
        source.write_text(text)
        reused.append(run(prepared_of(walks())).info.reused)
    assert reused == [0, 5, 0]
