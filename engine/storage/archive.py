"""Zip files of JSON and NumPy arrays. Nothing in one is ever run or unpickled."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from engine.core.fields import Settings
from engine.core.files import replacing
from engine.core.findings import UserError, too_new
from engine.storage.schema import BY_CLASS, BY_TAG
from engine.study.study import Study
from engine.study.toml import study_from_text, study_text

_CONTENTS = "contents.json"
_MOST_JSON_BYTES = 200_000_000
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError


@contextmanager
def writing(path: Path, kind: str, version: int, contents: Mapping[str, object]) -> Iterator[zipfile.ZipFile]:
    """Does what `filling` does, but an earlier file at `path` stays until the new one is complete."""
    with replacing(path) as draft, filling(draft, kind, version, contents) as archive:
        yield archive


@contextmanager
def filling(draft: Path, kind: str, version: int, contents: Mapping[str, object]) -> Iterator[zipfile.ZipFile]:
    """Writes `contents` to a zip file of this kind and format version, and yields it for further members."""
    with zipfile.ZipFile(draft, "w") as archive:
        encoded = {name: _encode(value, archive) for name, value in contents.items()}
        archive.writestr(_CONTENTS, json.dumps({"kind": kind, "format": version} | encoded), zipfile.ZIP_DEFLATED)
        yield archive


@contextmanager
def reading(path: Path, kind: str, version: int) -> Iterator[tuple[dict[str, Any], zipfile.ZipFile]]:
    """Opens a zip file of this kind, and yields its decoded contents and the zip file itself.

    Raises UserError if the file is missing or damaged, or its format is newer than `version`.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open(_CONTENTS) as member:
                contents = json.loads(member.read(_MOST_JSON_BYTES))
            if contents["kind"] != kind:
                raise ValueError(kind)
            if contents["format"] > version:
                raise too_new(path.name, contents["format"], version)
            yield {name: _decode(value, archive) for name, value in contents.items()}, archive
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror or error}.") from error
    except _DAMAGE as error:
        raise UserError(f"{path.name} is damaged, or is not a Foldwise {kind} file.") from error


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    """Returns the value as JSON in which each object has one key, its type's tag. Arrays go to the archive."""
    if isinstance(value, np.ndarray):
        name = f"arrays/{len(archive.filelist)}.npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.lib.format.write_array(member, value, allow_pickle=False)
        return {"array": name}
    if isinstance(value, Study):
        return {"study": study_text(value)}
    if isinstance(value, Settings):
        return _encode(value.model_dump(), archive)
    if record := BY_CLASS.get(type(value)):
        return {record.tag: {key: _encode(getattr(value, field), archive) for key, field in record.fields.items()}}
    if isinstance(value, Mapping):
        return {"map": [[_encode(key, archive), _encode(item, archive)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return [_encode(item, archive) for item in value]
    if isinstance(value, list):
        return {"list": [_encode(item, archive) for item in value]}
    if isinstance(value, date):
        return value.isoformat()
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    [(tag, body)] = value.items()
    match tag:
        case "array":
            with archive.open(body) as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case "study":
            return study_from_text(body)
        case "map":
            return dict(_decode(body, archive))
        case "list":
            return list(_decode(body, archive))
    record = BY_TAG[tag]
    stored = record.upgrade({key: _decode(item, archive) for key, item in body.items()})
    return record.cls(**{record.fields[key]: item for key, item in stored.items()})
