"""`foldwise holdout`: records a pick, opens the holdout, and writes the results."""

import argparse

from engine.commands import run
from engine.commands.running import opened_study
from engine.findings import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    run.add_arguments(parser)
    parser.add_argument("--pick", required=True, metavar="MODEL", help="the name of the model that you stand by")
    parser.add_argument("--again", action="store_true", help="take a second look, which every later report states")


def main(arguments: argparse.Namespace) -> None:
    with opened_study(arguments) as (setup, options, watch):
        from engine.commands.output import present, wrapped
        from engine.opening import checked_pick, open_holdout
        from engine.pipeline import evaluate, up_to_date
        from engine.records.ledger import NeedsAgain
        from engine.scoring.holdout import HINDSIGHT, holdout_summary

        try:
            pick = checked_pick(setup, arguments.pick, arguments.again)
            outcome = evaluate(setup, options, watch)
            holdout = open_holdout(setup, outcome, pick, arguments.again, options, watch)
        except NeedsAgain as error:
            raise UserError(f"{error} To open it all the same, add --again.") from error
    outcome = up_to_date(outcome, setup.table, holdout)
    present(arguments, setup, outcome, holdout, watch)
    summary = holdout_summary(outcome, holdout)
    print("\n" + wrapped(f"Holdout: {summary.headline} {summary.expectation} {HINDSIGHT}"))
