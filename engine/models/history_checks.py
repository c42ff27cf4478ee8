"""What a model of a series, such as ETS, needs of a study, and why not where the study lacks it."""

from engine.core.findings import Fix, UserError
from engine.features.target_kinds import kind_of
from engine.splits.prepared import PreparedStudy
from engine.study.models import ModelSettings


def check_history_models(prepared: PreparedStudy) -> None:
    """Raises UserError for a model of a series that cannot run on this target, split or settings."""
    kind, plan = kind_of(prepared.study.target), prepared.plan
    from_levels = kind.is_level or kind.is_own_return
    for position, model in enumerate(prepared.study.models):
        if not model.traits.reads_history:
            continue
        key, remove = f"models.{position}", Fix(f"Remove {model.name}", {f"models.{position}": None})
        if not (prepared.table.is_series and from_levels):
            message = f"{model.name} follows a series through time, so it needs a later value or a return to predict."
            raise UserError(message, f"{key}.kind", (remove,))
        if plan.trains_on_later_rows.any() or plan.unseen.any():
            message = (
                f"{model.name} learns from a series' past and runs forward from there, but this split tests rows "
                "whose own past is not what it trains on."
            )
            walk = Fix("Use walk-forward", {"split": {"strategy": "walk_forward"}})
            raise UserError(message, f"{key}.kind", (walk, remove))
        _check_settings(model, key)


def _check_settings(model: ModelSettings, key: str) -> None:
    if model.tune:
        message = f"{model.name} cannot be tuned. To compare settings, add it once for each."
        raise UserError(message, f"{key}.tune", (Fix("Do not tune it", {f"{key}.tune": {}}),))
    params = {param.name: param for param in model.traits.params}
    for name, value in model.params.items():
        if not (param := params.get(name)):
            raise UserError(f"{model.name} has no parameter {name!r}. It has {', '.join(params)}.", f"{key}.params")
        choices = param.grid if isinstance(param.default, str) else tuple(range(int(param.low), int(param.high) + 1))
        if type(value) is not type(param.default) or value not in choices:
            message = f"`{name}` of {model.name} must be one of {', '.join(map(str, choices))}, not {value!r}."
            raise UserError(message, f"{key}.params")
