"""The method in plain words, with the models and the baselines."""

from collections.abc import Iterator, Mapping

from engine.core.number_text import share_text
from engine.export.subject import Subject
from engine.models.tuning import INNER_FOLDS
from engine.scoring.tuning import value_text
from engine.splits.describe import describe_plan
from engine.splits.plan import Role
from engine.study.catalogue import BASELINES, KINDS
from engine.study.models import ModelSettings
from gui.report.layout.blocks import Block, Facts, Heading, TableBlock
from gui.report.sections.parts import name_cell

_SKILL = "Skill is 1 − a model’s loss ÷ the best baseline’s, on the same test rows."
_OWN = "Your own, ticked as one that must be beaten."


def blocks(subject: Subject) -> Iterator[Block]:
    study, verdict, is_panel = subject.study, subject.evaluation.verdict, subject.scores.is_panel
    loss = "the Brier score, the squared error of the probabilities" if subject.results.classes else "the squared error"
    scaled = " So that no series outweighs the rest, each one’s losses are divided by its baseline’s training loss."
    yield Facts(
        [
            ("Split", describe_plan(study, subject.plan)),
            ("Overlap", _overlap(subject)),
            ("Fitting", _fitting(subject)),
            ("Scoring", f"The loss is {loss}. {_SKILL}{scaled * is_panel}"),
            ("Verdict", verdict.method if verdict else ""),
            ("Variants tried", verdict.variants_note if verdict else ""),
        ]
    )
    yield Heading("Models")
    rows = [(name_cell(model.name, False), _settings(model, is_panel)) for model in study.models]
    yield TableBlock(["Model", "Hyperparameters and other settings"], rows, words=(0, 1))
    yield Heading("Baselines")
    scores = subject.scores.shown
    baselines = [
        (name_cell(name, False), BASELINES.get(name, _OWN), share_text(scores.skill(name)))
        for name in scores.order("skill")
        if name in scores.baselines
    ]
    yield TableBlock(["Name", "What it predicts", "Skill"], baselines, words=(0, 1))


def _overlap(subject: Subject) -> str:
    if not subject.plan.timed:
        return ""
    if not subject.study.split.purge:
        return "Purging is switched off, so a training row’s outcome may overlap a test."
    purge = "Training rows whose outcome overlaps a test are purged: left out, so that no model is taught the answer."
    embargo = " The rows just after a test, whose features still look back into it, are embargoed too."
    return purge + embargo * bool((subject.plan.regions.role == Role.EMBARGO).any())


def _fitting(subject: Subject) -> str:
    study = subject.study
    sentences = ["Each fold fits its models anew, and learns any scaling and encoding from its own training rows."]
    if study.preparation.on_smoothing:
        sentences.append("Models learn what the exponential smoothing forecast misses.")
    if study.imputes:
        sentences.append("A missing number is filled with the median of those rows, and marked as missing.")
    if any(model.tune for model in study.models):
        how = "in time order and purged" if subject.plan.timed else "at random"
        sentences.append(
            f"Tuning splits those rows again, into {INNER_FOLDS} inner folds {how}, and never sees a test."
        )
    return " ".join(sentences)


def _settings(model: ModelSettings, is_panel: bool) -> str:
    params: Mapping[str, object] = {param.name: param.default for param in KINDS[model.kind].params} | model.params
    titles = {name: name.replace("_", " ").capitalize() for name in (*params, *model.tune)}
    titles |= {each.name: each.title for each in model.traits.params}
    parts = [
        model.traits.title * (model.name != model.kind),
        model.estimator or model.column or "",
        ("one model for all series" if model.scope == "pooled" else "one model for each series") * is_panel,
        *(f"{titles[name]} {value_text(value)}" for name, value in params.items() if name not in model.tune),
        *(f"{titles[name]} tuned over {', '.join(map(value_text, values))}" for name, values in model.tune.items()),
        f"{model.tries} combinations drawn at random" if model.tune and model.tries else "",
        "not standardised" * (not model.scale),
        "classes balanced" * model.balance,
    ]
    return "; ".join(filter(None, parts)) or "none to set"
