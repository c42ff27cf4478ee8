"""A study with several horizons is an ordinary run for each, on the same test origins, with the results stacked."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from engine.core.findings import Finding, Fix, UserError
from engine.core.progress import Progress, Stopped, Throttle
from engine.core.threads import in_parallel
from engine.features.build import build_labelled
from engine.features.rules import is_rule
from engine.results.results import Results
from engine.results.stacking import stacked
from engine.run.runner import Run, RunOptions, run_study
from engine.splits.prepared import PreparedStudy
from engine.workflow.stages import planned


def at_horizon(prepared: PreparedStudy, horizon: str, own_plan: bool = True) -> PreparedStudy:
    """Prepares the study for one of its horizons, with that horizon's own labels, features and, if wanted, purge."""
    horizons = prepared.study.target.horizons
    if len(horizons) < 2:
        return prepared
    study = prepared.study.at_horizon(horizon)
    labelled = replace(build_labelled(prepared.table, study), horizons=horizons, longest=prepared.labelled)
    return PreparedStudy(study, *(planned(labelled, study) if own_plan else (labelled, prepared.plan)))


def each_horizon(prepared: PreparedStudy) -> Iterator[PreparedStudy]:
    """Yields the study at each of its horizons, shortest first. A study with one, or none, is yielded as it is."""
    return (at_horizon(prepared, horizon) for horizon in prepared.study.target.horizons or ("",))


def run_horizons(
    prepared: PreparedStudy,
    options: RunOptions | None = None,
    progress: Progress | None = None,
    on_partial: Callable[[Results], None] | None = None,
    findings: tuple[Finding, ...] = (),
    each: Callable[[PreparedStudy], PreparedStudy | None] = lambda one: one,
) -> Results:
    """Does what `run_study` does, for all of the study's horizons.

    `each` may change a horizon's plan, or give None to leave that horizon out. It must keep at least one.
    """
    study, progress, runs = prepared.study, progress or Progress(), list[Results]()
    if (count := len(study.target.horizons)) < 2:
        return run_study(each(prepared) or prepared, options, progress, on_partial, findings)
    _refuse_columns(prepared)
    snapshots, left = Throttle(), count

    def show(*running: Results) -> None:
        if on_partial:
            snapshots.maybe(lambda: on_partial(stacked(study, [*runs, *running], left)))

    def made_ready(position: int) -> Run | None:
        wanted = each(at_horizon(prepared, study.target.horizons[position]))
        part = progress.part(position, count, f"Horizon {position + 1} of {count}")
        return Run(wanted, options or RunOptions(), part) if wanted else None

    try:
        for _, ready in in_parallel(made_ready, range(count), ahead=1):
            if ready:
                runs.append(ready.run(show if on_partial else None, findings))
            if left := left - 1:
                progress.check()
                if runs:
                    show()
    except Stopped:
        if not runs:
            raise
    return stacked(study, runs, left)


def _refuse_columns(prepared: PreparedStudy) -> None:
    shortest = prepared.study.target.horizons[0]
    for model in prepared.study.models:
        if model.traits.is_ready_made and not is_rule(prepared.labelled, prepared.study, model, prepared.visible):
            message = f"The column of {model.name!r} holds predictions for one horizon, and this study has several."
            raise UserError(message, "target.horizon", (Fix(f"Use {shortest} only", {"target.horizon": shortest}),))
