"""`foldwise predict`: fits the final model, and forecasts the latest rows."""

import argparse

from engine.commands.running import add_study_arguments, opened_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)
    parser.add_argument("--pick", required=True, metavar="MODEL", help="the name of the model to fit")


def main(arguments: argparse.Namespace) -> None:
    with opened_study(arguments) as (prepared, options, progress):
        from engine.commands.output import wrapped
        from engine.export.final import FINAL_FILES, write_final
        from engine.workflow.final import final_spec
        from engine.workflow.forecast import describe_forecasts
        from engine.workflow.pipeline import evaluate

        spec = final_spec(prepared, arguments.pick, options)
        evaluation = evaluate(prepared, options, progress)
        forecasts = write_final(prepared, evaluation.results, spec, arguments.out, options, progress)
    progress.report(1, "")
    print(wrapped(describe_forecasts(evaluation, spec.name, forecasts)))
    print(wrapped(f"Wrote {', '.join(FINAL_FILES)} and the fitted pipelines to {arguments.out}"))
