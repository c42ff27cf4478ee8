"""The class of interest. Of two classes it comes second, so that every metric, curve and probability is about it."""

from dataclasses import replace

import numpy as np

from engine.core.arrays import Bools
from engine.core.findings import Fix, UserError
from engine.features.labelled import LabelledData, settled
from engine.features.questions import question_of
from engine.features.target_kinds import kind_of
from engine.study.study import Study

_KEY = "target.positive"
_SYNONYMS = {"true": "1", "false": "0"}


def with_positive_second(labelled: LabelledData, study: Study, visible: Bools) -> LabelledData:
    """Takes data with sorted classes, and gives it with the class of interest second. Raises UserError."""
    if _positive_code(labelled, study, visible) == 1:
        return labelled
    return replace(labelled, labels=1 - labelled.labels, classes=labelled.classes[::-1])


def _positive_code(labelled: LabelledData, study: Study, visible: Bools) -> int:
    classes, named = labelled.classes, study.target.positive
    if named is not None:
        return _named_code(classes, named, is_direction=bool(kind_of(study.target).classes))
    if len(classes) != 2:
        return 1
    plain = list(map(_plain, classes))
    if set(plain) == {"down", "up"}:
        return plain.index("up")
    if question_of(study) == "price" and plain[0] in ("-1", "0") and plain[1] == "1":
        return 1
    shown = labelled.labels[settled(labelled.table, labelled.label_end, visible)]
    return int(np.count_nonzero(shown == 1) <= np.count_nonzero(shown == 0))


def _named_code(classes: tuple[str, ...], named: str, is_direction: bool) -> int:
    remove = Fix("Remove it", {_KEY: None})
    if len(classes) != 2:
        has = f"has {len(classes):,}" if classes else "is a number"
        raise UserError(f"{_KEY} needs a target with two classes, and this one {has}.", _KEY, (remove,))
    found = [code for code in (0, 1) if classes[code] == named]
    found = found or [code for code in (0, 1) if _plain(classes[code]) == _plain(named)]
    if is_direction and found != [1]:
        raise UserError(f"{_KEY} cannot be {named!r}: a direction’s class of interest is 'up'.", _KEY, (remove,))
    if not found:
        fixes = tuple(Fix(f"Use {name}", {_KEY: name}) for name in classes)
        raise UserError(f"{_KEY} is {named!r}, and the classes are {classes[0]!r} and {classes[1]!r}.", _KEY, fixes)
    return found[0]


def _plain(name: str) -> str:
    name = name.strip().casefold().removesuffix(".0")
    return _SYNONYMS.get(name, name)
