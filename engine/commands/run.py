"""`foldwise run`: validates a study, or a data file as Open and Run would, and writes the results."""

from __future__ import annotations

import argparse
import sys
from functools import partial
from typing import TYPE_CHECKING, get_args

from engine.commands.read import add_reading_options, reading_settings
from engine.commands.running import add_study_arguments, opened_study, while_workers_start
from engine.core.findings import UserError
from engine.study.study import Question

if TYPE_CHECKING:
    from engine.core.progress import Progress
    from engine.splits.prepared import PreparedStudy
    from engine.study.data import DataSettings

_ANSWERS = ("question", "horizon", "known_at")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser, or_data=True, reports=True)
    answers = parser.add_argument_group("for a data file", "Each is needed only where the window would ask.")
    answers.add_argument("--target", metavar="COLUMN", help="the column to predict")
    answers.add_argument("--horizon", metavar="LENGTH", help="how far ahead, or how long until a label is known")
    answers.add_argument("--known-at", metavar="COLUMN", help="for dated cases: the dates on which outcomes were known")
    answers.add_argument("--question", choices=get_args(Question), help="in place of the one that is guessed")
    answers.add_argument(
        "--duplicates", choices=("first", "last", "mean", "sum"), help="what to do with differing rows at one time"
    )
    answers.add_argument("--every", metavar="LENGTH", help="a period to gather rows into, such as 1w")
    add_reading_options(parser)


def main(arguments: argparse.Namespace) -> None:
    is_study = arguments.study.suffix.lower() == ".toml"
    data = reading_settings(arguments, [arguments.study])
    reading = data.model_dump(exclude={"path"}, exclude_defaults=True)
    if is_study and (reading or any(getattr(arguments, name) for name in ("target", *_ANSWERS))):
        raise UserError("--target, --horizon and the like are for a data file. In a study, set the keys themselves.")
    opening = opened_study(arguments) if is_study else while_workers_start(arguments, partial(_opened, arguments, data))
    with opening as (prepared, options, progress):
        from engine.commands.output import present
        from engine.study.toml import save_study
        from engine.workflow.pipeline import evaluate

        if not is_study:
            save_study(prepared.study, arguments.out / "study.toml")
        if not options.cluster:
            _warn_if_long(prepared, options.jobs)
        evaluation = evaluate(prepared, options, progress)
    present(arguments, prepared, evaluation, None, progress)


def _warn_if_long(prepared: PreparedStudy, jobs: int | None) -> None:
    from engine.run.estimate import estimate_run

    if (estimate := estimate_run(prepared, jobs)).advice:
        choices = "".join(f"\n  Or: {fix.label}" for fix in estimate.fixes)
        print(f"{estimate.sentence} {estimate.advice}{choices}", file=sys.stderr, flush=True)


def _opened(arguments: argparse.Namespace, data: DataSettings, progress: Progress) -> PreparedStudy:
    from engine.workflow.pipeline import prepare_file

    answers = {name: value for name in _ANSWERS if (value := getattr(arguments, name))}
    try:
        return prepare_file(data, arguments.target, answers, progress)
    except UserError as error:
        raise UserError(f"{error} {_advice(error)}".strip(), error.key) from None


def _advice(error: UserError) -> str:
    """Names the options that do what the error's buttons would do in the window."""
    options = {
        "target.column": "--target", "target.horizon": "--horizon", "target.known_at": "--known-at",
        "data.duplicates": "--duplicates", "question": "--question",
    }  # fmt: skip
    offered = [
        f'{options[key]} "{value}"'
        for fix in error.fixes
        for key, value in fix.changes.items()
        if key in options and value and len(fix.changes) == 1
    ]
    if offered:
        return f"Give {' or '.join(offered)}."
    return f"The option is {options[error.key]}." if error.key in options else ""
