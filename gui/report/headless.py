"""The PDF for a command, which has no window and may have no screen."""

from pathlib import Path

from PySide6.QtWidgets import QApplication

from engine.core.progress import Progress
from engine.results.results import Results
from engine.scoring.evaluation import Evaluation
from engine.splits.prepared import PreparedStudy


def write_pdf(
    prepared: PreparedStudy, evaluation: Evaluation, holdout: Results | None, progress: Progress, path: Path
) -> None:
    if not QApplication.instance():
        QApplication(["foldwise", "-platform", "offscreen"])
    from gui.core import theme
    from gui.report.contents import compose
    from gui.report.pdf import paint_pdf
    from gui.report.subject import Subject

    theme.load_font()
    report, content = compose(Subject.today(evaluation, holdout, prepared.table), progress), bytearray()
    for share_done in paint_pdf(report, content):
        progress.report(share_done, "Drawing the report")
    path.write_bytes(content)
