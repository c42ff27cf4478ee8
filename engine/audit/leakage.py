"""How a sign of leakage is reported: as a leak where it is proved, and otherwise as a question."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.audit.inputs import ModelInput
from engine.core.findings import Evidence, Finding, Fix
from engine.features.build import publication_delays, removal
from engine.features.formula import bars_text, columns_in
from engine.features.labelled import LabelledData
from engine.study.study import Study

UNCONFIRMED = "unconfirmed_feature"


@dataclass(frozen=True)
class Leakage:
    """What a test found in an input."""

    claim: str
    """Follows the input's name in a sentence."""
    evidence: Evidence
    proven: bool = True
    bars: int = 0
    """The delay that would make the input honest, if one is known."""
    declarable: bool = True


def leak_finding(labelled: LabelledData, study: Study, item: ModelInput, feature: str, found: Leakage) -> Finding:
    """Returns the finding for proven leakage in one of an input's features, or in all of them if `feature` is ""."""
    columns = item.blamed(labelled)
    fixes = [_model_removal(study, item.model) if item.model else removal(*item.features)]
    if not item.model:
        fixes += _delay(labelled, study, columns, found.bars, "Delay")
        fixes += [declaration(study, columns, "It is known in advance")] * found.declarable
    message = f"{_subject(item, [feature] if feature else item.features, columns)} {found.claim}."
    named = feature or (item.features or columns)[0]
    return Finding("future_feature", "leak", message, column=named, fixes=tuple(fixes), evidence=found.evidence)


def question_finding(labelled: LabelledData, study: Study, item: ModelInput, found: Leakage) -> Finding:
    """Returns the finding that asks whether an input was known in time, with a fix for each answer."""
    columns = item.blamed(labelled)
    verb, them = ("Was", "it") if len(columns) == 1 else ("Were", "them")
    if item.model:
        no = [Fix(f"No, remove {them}", _model_removal(study, item.model).changes)]
    else:
        formulas = zip(labelled.feature_names, labelled.formulas, strict=True)
        readers = [name for name, formula in formulas if set(columns).intersection(columns_in(formula))]
        no = [Fix(f"No, remove {them}", removal(*readers).changes)]
        no += _delay(labelled, study, columns, found.bars, "No, delay")
    subject = _subject(item, item.features[: None if item.jointly else 1], columns)
    return Finding(
        UNCONFIRMED,
        "warning",
        f"{subject} {found.claim}. {verb} {_listed(columns)} known at the time of the prediction?",
        column=columns[0],
        fixes=(declaration(study, columns, "Yes, known in time"), *no),
        evidence=found.evidence,
    )


def declaration(study: Study, columns: Sequence[str], label: str) -> Fix:
    """Returns the fix that declares these columns known in advance."""
    return Fix(label, {"audit.known_in_advance": tuple(dict.fromkeys([*study.audit.known_in_advance, *columns]))})


def _subject(item: ModelInput, features: Sequence[str], columns: Sequence[str]) -> str:
    if item.model:
        return f"Model {item.model!r} predicts with {_listed(columns)}, which"
    if item.jointly:
        return f"With {_listed(features)}, model {item.jointly!r}"
    plain = isinstance(item.source, int) or list(columns) == list(features)
    return f"Feature {features[0]!r}" + f" reads {_listed(columns)}, which" * (not plain)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(map(repr, names[:-1])), repr(names[-1])]))


def _model_removal(study: Study, name: str) -> Fix:
    return Fix(f"Remove {name}", {f"models.{[model.name for model in study.models].index(name)}": None})


def _delay(labelled: LabelledData, study: Study, columns: Sequence[str], bars: int, verb: str) -> list[Fix]:
    delays = publication_delays(labelled.table, study)
    if not (bars and labelled.table.is_series) or len(columns) > 1 or columns[0] in delays:
        return []
    return [Fix(f"{verb} it by {bars_text(bars)}", {"preparation.delays": delays | {columns[0]: bars_text(bars)}})]
