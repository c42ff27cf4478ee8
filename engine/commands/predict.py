"""`foldwise predict`: fits the final model, and forecasts the latest rows or scores another file."""

import argparse
from pathlib import Path

from engine.commands.running import add_study_arguments, opened_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_arguments(parser)
    parser.add_argument("--pick", required=True, metavar="MODEL", help="the model or baseline to fit")
    parser.add_argument("--data", type=Path, metavar="NEW", help="a file of new rows to score")


def main(arguments: argparse.Namespace) -> None:
    with opened_study(arguments, early=arguments.pick != "smoothing") as (prepared, options, progress):
        from engine.commands.output import wrapped
        from engine.export.final import write_final
        from engine.workflow.final import FinalModel, final_spec, needs_validation
        from engine.workflow.forecast import describe_forecasts
        from engine.workflow.pipeline import evaluate
        from engine.workflow.score_file import read_for, score_file

        spec = final_spec(prepared, arguments.pick, options)
        new = read_for(prepared, spec, arguments.data.absolute(), progress) if arguments.data else None
        evaluation = evaluate(prepared, options, progress) if needs_validation(prepared, spec) else None
        final = FinalModel(prepared, evaluation, spec, options, progress)
        scored = score_file(final, new, progress) if new else None
        forecasts = scored.forecasts if scored else final.latest(progress)
        names = write_final(final, scored or forecasts, arguments.out, progress)
    progress.report(1, "")
    print(wrapped(describe_forecasts(final.evaluation, spec.name, forecasts)))
    for finding in scored.findings if scored else ():
        print(wrapped(f"Warning ({finding.code}): {finding.message}", "  "))
    print(wrapped(f"Wrote {', '.join(names)} to {arguments.out}"))
