"""The baselines and the linear models are shown as soon as they are done, ahead of the slower models."""

from engine.models.baseline_inputs import dataset_for
from engine.models.build import specs_for
from engine.results.results import Status
from engine.run.runner import RunOptions, run_study
from engine.run.schedule import all_cells, make_jobs, pack
from tests.building import prepared_of, walks

MODELS = [{"kind": "tree"}, {"kind": "ridge", "tune": {"alpha": [1.0, 100.0]}}]


def test_a_tuned_linear_model_goes_before_slower_ones():
    prepared = prepared_of(walks(3), models=MODELS)
    data, baselines = dataset_for(prepared.study, prepared.labelled, prepared.visible)
    specs = specs_for(prepared.study, prepared.labelled) + baselines
    jobs = make_jobs(prepared.plan, data, specs, all_cells(prepared.plan, data))
    is_tree = [job.spec.name == "tree" for task in pack(jobs, data, 2) for job in task]
    assert len(is_tree) == len(jobs)
    assert is_tree == sorted(is_tree)


def test_their_leaderboard_does_not_wait_for_the_clock(monkeypatch):
    monkeypatch.setattr("engine.run.runner._SNAPSHOT_SECONDS", 3600)
    shown = []
    run_study(prepared_of(walks(3), models=MODELS), RunOptions(jobs=1), on_partial=shown.append)
    [first] = shown
    assert [model.name for model in first.models if (model.status != Status.OK).any()] == ["tree"]
