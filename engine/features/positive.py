"""The class of interest. Of two classes it comes second, so that every metric, curve and probability is about it."""

from dataclasses import replace

import numpy as np

from engine.core.arrays import Bools
from engine.core.findings import Fix, UserError
from engine.data.base.notes import listed
from engine.features.labelled import LabelledData, seal_classes, settled
from engine.features.questions import question_of
from engine.features.target_kinds import kind_of
from engine.study.study import Study

_KEY = "target.positive"
_SYNONYMS = {"true": "1", "false": "0"}


def with_shown_classes(labelled: LabelledData, study: Study, visible: Bools) -> LabelledData:
    """Gives the data with the classes that occur in the visible rows, the class of interest second. Raises UserError.

    Where that one is named among three or more, the others become one. The classes that it takes are sorted.
    """
    labelled = seal_classes(labelled, visible)
    if study.target.positive is not None and len(labelled.classes) > 2:
        return _against_the_rest(labelled, labelled.classes[_positive_code(labelled, study, visible)])
    if _positive_code(labelled, study, visible) == 1:
        return labelled
    return replace(labelled, labels=1 - labelled.labels, classes=labelled.classes[::-1])


def _against_the_rest(labelled: LabelledData, name: str) -> LabelledData:
    labels = np.where(np.isnan(labelled.labels), np.nan, labelled.labels == labelled.classes.index(name))
    unsealed = labelled.with_all_classes and _against_the_rest(labelled.with_all_classes, name)
    classes = f"not {name}", name
    return replace(labelled, labels=labels, classes=classes, merged_from=labelled.classes, with_all_classes=unsealed)


def _positive_code(labelled: LabelledData, study: Study, visible: Bools) -> int:
    classes, named = labelled.classes, study.target.positive
    if named is not None:
        return _named_code(classes, named, kind_of(study.target).classes)
    if len(classes) != 2:
        return 1
    plain = list(map(_plain, classes))
    if set(plain) == {"down", "up"}:
        return plain.index("up")
    if question_of(study) == "price" and plain[0] in ("-1", "0") and plain[1] == "1":
        return 1
    shown = labelled.labels[settled(labelled.table, labelled.label_end, visible)]
    return int(np.count_nonzero(shown == 1) <= np.count_nonzero(shown == 0))


def _named_code(classes: tuple[str, ...], named: str, fixed: tuple[str, ...]) -> int:
    """`fixed` are the classes of the target's kind, if it has its own."""
    found = [code for code, name in enumerate(classes) if name == named]
    found = found or [code for code, name in enumerate(classes) if _plain(name) == _plain(named)]
    if len(classes) < 2 or (fixed and [classes[code] for code in found] != ["up"]):
        why = "a direction’s class of interest is 'up'" if "up" in fixed else "a barrier keeps its three classes"
        why = why if fixed else "the target has only one class" if classes else "the target is a number"
        raise UserError(f"`{_KEY}` cannot be {named!r}: {why}.", _KEY, (Fix("Remove it", {_KEY: None}),))
    if not found:
        fixes = tuple(Fix(f"Use {name}", {_KEY: name}) for name in classes[:5])
        raise UserError(f"`{_KEY}` is {named!r}, and the classes are {listed(list(map(repr, classes)))}.", _KEY, fixes)
    return found[0]


def _plain(name: str) -> str:
    name = name.strip().casefold().removesuffix(".0")
    return _SYNONYMS.get(name, name)
