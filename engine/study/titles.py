"""What people see in place of the names in a study file: of models, of baselines and of settings."""

import re
from typing import get_args

from pydantic import BaseModel

from engine.study.catalogue import BASELINE_TITLES, KINDS
from engine.study.models import ModelSettings
from engine.study.strategies import STRATEGIES
from engine.study.study import Study

_KEY = re.compile(r"`([a-z_]+(?:\[\d+\])?(?:\.\w+)*)`(?: \(--[a-z-]+\))?")
_PROPER_NAMES = ("cubist", "lightgbm", "xgboost")


def model_title(name: str) -> str:
    """Gives `Random forest` for a model or baseline that still has its default name, and any other name unchanged."""
    return BASELINE_TITLES.get(name) or (KINDS[name].title if name in KINDS else name)


def model_words(name: str) -> str:
    """Gives the same within a sentence: `random forest` or, for a baseline, `‘no change’`."""
    if name in BASELINE_TITLES:
        return f"‘{BASELINE_TITLES[name].lower().removesuffix(' (naive)')}’"
    title = model_title(name)
    return title if title == name or name in _PROPER_NAMES else title[0].lower() + title[1:]


def without_keys(message: str) -> str:
    """Gives a message with each study key, such as `split.min_train`, replaced by the label of its control."""
    return _KEY.sub(lambda found: f"“{setting_title(found[1])}”", message)


def setting_title(key: str) -> str:
    """Gives the label of the control for a dotted study key, such as `Folds` for `split.folds`."""
    *path, last = re.sub(r"\[\d+\]", "", key).split(".")
    tables: list[type[BaseModel]] = [Study, ModelSettings]
    if path == ["split"]:
        tables = list(STRATEGIES.values())
    elif path and (field := Study.model_fields.get(path[0])):
        inner = (field.annotation, *get_args(field.annotation))
        tables = [each for each in inner if isinstance(each, type) and issubclass(each, BaseModel)]
    titles = [table.model_fields[last].title for table in tables if last in table.model_fields]
    titles += [param.title for kind in KINDS.values() for param in kind.params if param.name == last]
    return next(filter(None, titles), last.replace("_", " ").capitalize() if titles else last)
