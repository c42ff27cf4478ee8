"""The order of a run's tasks: the baselines and the linear models come first, and are shown once they are done."""

from engine.models.baseline_inputs import dataset_for
from engine.models.build import specs_for
from engine.results.results import Status
from engine.run.runner import RunOptions, run_study
from engine.run.schedule import all_cells, make_jobs, pack
from engine.run.shards import shard_for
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
    monkeypatch.setattr("engine.core.progress._LEAST_PAUSE_SECONDS", 3600)
    shown = []
    run_study(prepared_of(walks(3), models=MODELS), RunOptions(jobs=1), on_partial=shown.append)
    [first] = shown
    assert [model.name for model in first.models if (model.status != Status.OK).any()] == ["tree"]


def test_on_large_data_every_task_on_single_series_takes_only_its_own_rows(monkeypatch):
    """One task that did not would make the workers share a copy of the whole dataset."""
    monkeypatch.setattr("engine.run.shards.LARGE_BYTES", 0)
    monkeypatch.setattr("engine.run.schedule._BATCHED_ROWS", 2000)
    monkeypatch.setattr("engine.run.schedule._TASK_SECONDS", (0, 0.5))
    prepared = prepared_of(walks(80))
    data, baselines = dataset_for(prepared.study, prepared.labelled, prepared.visible)
    specs = specs_for(prepared.study, prepared.labelled) + baselines
    jobs = make_jobs(prepared.plan, data, specs, all_cells(prepared.plan, data))
    assert all(shard_for(task, data) for task in pack(jobs, data, 8))
