"""What differs between two studies."""

from collections.abc import Iterator

from engine.study.study import Study


def differences(first: Study, second: Study) -> dict[str, tuple[str, str]]:
    """By dotted key, each study's value as text, which is empty where it has none. A model goes by its name."""
    mine, theirs = _settings(first), _settings(second)
    keys = sorted(mine | theirs, key=lambda key: list(Study.model_fields).index(key.partition(".")[0]))
    pairs = {key: (mine.get(key, ""), theirs.get(key, "")) for key in keys}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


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
