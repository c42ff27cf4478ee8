"""`foldwise run`: validates a study, and writes its results."""

import argparse

from engine.commands.running import add_study_arguments, opened_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)
    parser.add_argument("--pdf", action="store_true", help="also write report.pdf")


def main(arguments: argparse.Namespace) -> None:
    with opened_study(arguments) as (prepared, options, progress):
        from engine.commands.output import present
        from engine.workflow.pipeline import evaluate

        evaluation = evaluate(prepared, options, progress)
    present(arguments, prepared, evaluation, None, progress)
