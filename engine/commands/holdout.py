"""`foldwise holdout`: records a pick, opens the holdout, and writes the results."""

import argparse

from engine.commands.running import add_study_arguments, opened_study
from engine.core.findings import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser, reports=True)
    parser.add_argument("--pick", required=True, metavar="MODEL", help="the model or baseline that you stand by")
    parser.add_argument("--again", action="store_true", help="take a second look, which every later report states")


def main(arguments: argparse.Namespace) -> None:
    with opened_study(arguments) as (prepared, options, progress):
        from engine.commands.output import present, wrapped
        from engine.ledger.openings import SecondLookError
        from engine.scoring.holdout import HINDSIGHT, holdout_summary
        from engine.scoring.track_record import track_record
        from engine.workflow.holdout import checked_pick, open_holdout
        from engine.workflow.pipeline import evaluate, up_to_date

        try:
            name = arguments.study.stem
            pick = checked_pick(prepared, arguments.pick, arguments.again)
            evaluation = evaluate(prepared, options, progress)
            holdout = open_holdout(prepared, evaluation, pick, arguments.again, options, progress, name)
        except SecondLookError as error:
            raise UserError(f"{error} To open it all the same, add --again.") from error
    evaluation = up_to_date(evaluation, prepared.table, holdout)
    present(arguments, prepared, evaluation, holdout, progress)
    summary = holdout_summary(evaluation, holdout)
    print("\n" + wrapped(f"Holdout: {summary.headline} {summary.expectation} {HINDSIGHT}"))
    if record := track_record(evaluation, holdout):
        print("\n" + wrapped(f"Track record: {record.headline} {record.detail}"))
