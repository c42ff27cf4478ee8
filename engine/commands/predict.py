"""`foldwise predict`: fits the final model, and forecasts the latest rows."""

import argparse

from engine.commands.running import add_study_arguments, opened_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)
    parser.add_argument("--pick", required=True, metavar="MODEL", help="the name of the model to fit")


def main(arguments: argparse.Namespace) -> None:
    with opened_study(arguments) as (setup, options, watch):
        from engine.commands.output import wrapped
        from engine.export.final import FINAL_FILES, describe_forecasts, final_recipe, write_final
        from engine.pipeline import evaluate

        recipe = final_recipe(setup, arguments.pick, options)
        outcome = evaluate(setup, options, watch)
        forecasts = write_final(setup, outcome.results, recipe, arguments.out, options, watch)
    watch.report(1, "")
    print(wrapped(describe_forecasts(outcome, recipe.name, forecasts)))
    print(wrapped(f"Wrote {', '.join(FINAL_FILES)} and the fitted pipelines to {arguments.out}"))
