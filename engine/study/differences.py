"""What differs between two studies."""

from collections.abc import Iterator

from engine.study.data import AFTER_READING
from engine.study.study import Study
from engine.study.titles import model_words, setting_title

_NAMED_PARTS = {"models": "", "features": "feature", "columns": "column"}
_LONGEST_VALUES = 50


def differences(first: Study, second: Study) -> dict[str, tuple[str, str]]:
    """By dotted key, each study's value as text, which is empty where it has none. A model goes by its name."""
    mine, theirs = _settings(first), _settings(second)
    keys = sorted(mine | theirs, key=lambda key: list(Study.model_fields).index(key.partition(".")[0]))
    pairs = {key: (mine.get(key, ""), theirs.get(key, "")) for key in keys}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def changes_text(before: Study, after: Study) -> str:
    """Says briefly what changed, such as `added forest; Folds 5 → 3`. It is empty if nothing did."""
    changed, groups = differences(before, after), dict[str, list[str]]()
    for key, (old, new) in changed.items():
        section, _, name = key.partition(".")
        verb = "changed" if old and new else "added" if new else "removed"
        if section in _NAMED_PARTS:
            groups.setdefault(f"{verb} {_NAMED_PARTS[section]}".strip(), []).append(
                model_words(name) if section == "models" else name
            )
        elif section == "trading" and not (before.trading and after.trading):
            groups[f"trading {'on' if after.trading else 'off'}"] = []
        elif key in ("data.path", "data.more_paths"):
            groups["another file"] = []
        elif section != "report":
            values = f" {old or 'unset'} → {new or 'unset'}" * (len(old + new) < _LONGEST_VALUES)
            groups[setting_title(key) + values] = []
    parts = (
        f"{what} {', '.join(names[:3])}{f' and {len(names) - 3} more' * (len(names) > 3)}".strip()
        for what, names in groups.items()
    )
    return "; ".join(parts)


def restoring(past: Study, present: Study) -> dict[str, object]:
    """Gives the changes that turn the present study into a past one. The same values in another file stay there."""
    changes: dict[str, object] = {key: getattr(past, key) for key in Study.model_fields}
    if past.data.own_paths != present.data.own_paths:
        changes["data"] = present.data.model_copy(update={key: getattr(past.data, key) for key in AFTER_READING})
    return changes


def _settings(study: Study) -> dict[str, str]:
    values = study.model_dump(mode="json")
    values["models"] = {
        model.name: ", ".join(
            f"{key.removeprefix('params.')} = {text}"
            for key, text in _flattened(model.model_dump(mode="json", exclude={"name"}, exclude_defaults=True))
        )
        for model in study.models
    }
    return dict(_flattened(values))


def _flattened(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(inner, f"{key}.{name}" if key else name)
    elif value is not None and value != []:
        yield key, str(value)
