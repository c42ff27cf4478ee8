"""Studies as TOML."""

import os
import tomllib
from pathlib import Path
from typing import Any

from engine.core.files import replacing
from engine.core.findings import UserError, too_new
from engine.study.study import FORMAT, Study

_MAX_BYTES = 2_000_000


def load_study(path: Path) -> Study:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UserError(f"{path} is not a study: it is larger than {_MAX_BYTES // 10**6} MB.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot open the study {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not a study: it is not UTF-8 text.") from error
    return study_from_text(text, path.absolute().parent, path.name)


def study_from_text(text: str, folder: Path | None = None, source: str = "The text") -> Study:
    """The data path is taken relative to `folder`, or left as it is without one."""
    try:
        values = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " In a path, write / for each backslash." * ("\\" in text)
        raise UserError(f"{source} is not a study in TOML: {error}.{hint}") from error
    if isinstance(version := values.get("format"), int) and version > FORMAT:
        raise too_new(source, version, FORMAT, "format")
    study = Study.of(values)
    if folder is None:
        return study
    return study.with_paths(lambda path: os.path.normpath(folder / Path(path).expanduser()))


def save_study(study: Study, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(study_text(study, path.absolute().parent), encoding="utf-8")


def study_text(study: Study, folder: Path | None = None) -> str:
    """Defaults are written out too, so that a later release cannot change what a saved study means."""
    import tomli_w

    if folder is not None:
        study = study.with_paths(lambda path: _relative(path, folder))
    values = study.model_dump(exclude_none=True)
    for model in values["models"]:
        # TOML has no null, so a parameter takes the word for it.
        model.update(params=_none_as_word(model["params"]), tune=_none_as_word(model["tune"]))
    return tomli_w.dumps(values)


def _relative(path: str, folder: Path) -> str:
    same_drive = Path(path).drive == folder.drive
    return Path(os.path.relpath(path, folder) if same_drive else path).as_posix()


def _none_as_word(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _none_as_word(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_none_as_word(item) for item in value]
    return "none" if value is None else value
