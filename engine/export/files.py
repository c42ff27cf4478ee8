"""The CSV files of a run, which the commands and the window both write."""

from collections.abc import Callable
from pathlib import Path

from engine.core.progress import Progress
from engine.export import accuracy, tables
from engine.export.cells import from_frame
from engine.export.csv_writer import write_pieces
from engine.export.diagnostics import MARKS, diagnostic_tables
from engine.export.folder import replacing_together
from engine.export.trading import trading_summary
from engine.results.results import Results
from engine.scoring.evaluation import Evaluation
from engine.scoring.leaderboard import leaderboard
from engine.scoring.ranking import rank_ics
from engine.scoring.scores import score
from engine.workflow.diagnostics import Diagnostics

REPORT = "report.pdf"
_ALWAYS = ("leaderboard.csv", "scores.csv", "predictions.csv", "regions.csv", "findings.csv")
# How a file that only some runs write is told from somebody else's file of the same name.
_MARKS = {
    "trading.csv": b"position,gross,cost,net",
    "trading_summary.csv": b"sharpe,alpha,beta,p_value,verdict",
    **MARKS,
    **accuracy.MARKS,
    REPORT: "Foldwise".encode("utf-16-be"),
}
_LEADERBOARD = ["model", "is_baseline", "metric", "mean", "sd", "skill", "p_value", "verdict", "signal_p"]


def run_tables(evaluation: Evaluation, holdout: Results | None = None) -> dict[str, tables.Pieces]:
    """Returns a run's tables by file stem. Nothing large is computed until its pieces are read."""
    results = evaluation.results
    board = leaderboard(evaluation, evaluation.scores.metric_or_skill(results.study.metric))
    board = board[_LEADERBOARD].assign(rank_ic=rank_ics(evaluation.scores, list(board["model"])))
    return {
        "leaderboard": iter([from_frame(board)]),
        "findings": tables.findings(tables.all_findings(results, holdout)),
        "scores": tables.scores(evaluation.scores, score(holdout) if holdout else None),
        **accuracy.accuracy_tables(evaluation.scores),
        "regions": tables.regions(results.plan),
        "predictions": tables.predictions(results, holdout),
        **({"trading_summary": trading_summary(results, holdout)} if results.study.trading else {}),
        **({"trading": tables.trading(results, holdout)} if results.study.trading else {}),
    }


def write_results(
    evaluation: Evaluation,
    folder: Path,
    holdout: Results | None = None,
    progress: Progress | None = None,
    write_report: Callable[[Path], None] | None = None,
    bom: bool = False,
    diagnostics: Diagnostics | None = None,
) -> list[str]:
    """Writes a run's files to `folder` in place of an earlier run's, all or none, and returns their names."""
    progress = progress or Progress()
    every = run_tables(evaluation, holdout) | (diagnostic_tables(diagnostics) if diagnostics else {})
    streams = _reporting(every, evaluation, holdout, progress)
    with replacing_together(folder, evaluation.results.study, files_at_stake(folder)) as draft:
        for name, pieces in streams.items():
            write_pieces(pieces, draft / f"{name}.csv", bom)
        if write_report:
            write_report(draft / REPORT)
    return [f"{name}.csv" for name in streams] + [REPORT] * bool(write_report)


def files_at_stake(folder: Path) -> list[str]:
    """Returns the names of the files that writing a run to this folder would replace or remove."""
    names = [name for name in _ALWAYS if (folder / name).is_file()]
    return names + [name for name, mark in _MARKS.items() if names and mark in _head(folder / name)]


def _reporting(
    streams: dict[str, tables.Pieces], evaluation: Evaluation, holdout: Results | None, progress: Progress
) -> dict[str, tables.Pieces]:
    """Returns the same tables, wrapped so that reading them reports progress and can be stopped."""
    total, done = sum(tables.prediction_count(run) for run in (evaluation.results, holdout) if run), 0

    def watched(name: str, pieces: tables.Pieces) -> tables.Pieces:
        nonlocal done
        for piece in pieces:
            progress.report(done / (done + max(1, total - done)), f"Writing {name}")
            yield piece
            done += len(piece)

    return {name: watched(name, pieces) for name, pieces in streams.items()}


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4096)
    except OSError:
        return b""
