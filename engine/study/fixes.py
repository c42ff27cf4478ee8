"""Applying a run's fixes to a study that has changed since, often by the run's other fixes."""

from engine.core.findings import Fix
from engine.study.study import Study


def rebased(fix: Fix, then: Study, now: Study) -> dict[str, object]:
    """Returns the changes of a fix that was written for the study `then`, adapted to the study `now`."""
    changes: dict[str, object] = {}
    positions = {model.name: position for position, model in enumerate(now.models)}
    for key, value in fix.changes.items():
        table, _, rest = key.partition(".")
        if table == "models" and rest:
            old, dot, field = rest.partition(".")
            if (position := positions.get(then.models[int(old)].name)) is not None:
                changes[f"models.{position}{dot}{field}"] = value
        elif key == "audit.known_in_advance" and isinstance(value, tuple | list):
            withdrawn = set(then.audit.known_in_advance) - set(value)
            added = [name for name in value if name not in then.audit.known_in_advance]
            changes[key] = [
                name for name in dict.fromkeys([*now.audit.known_in_advance, *added]) if name not in withdrawn
            ]
        elif key == "preparation.delays" and isinstance(value, dict):
            changes[key] = now.preparation.delays | dict(value.items() - then.preparation.delays.items())
        else:
            changes[key] = value
    return changes
