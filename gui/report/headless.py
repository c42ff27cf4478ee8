"""The PDF for a command, which has no window and may have no screen."""

import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from engine.core.progress import Progress
from engine.results.results import Results
from engine.scoring.evaluation import Evaluation
from engine.splits.prepared import PreparedStudy


def write_pdf(
    prepared: PreparedStudy, evaluation: Evaluation, holdout: Results | None, progress: Progress, path: Path
) -> None:
    """Writes the report of a run to `path`, and starts Qt for that if it is not running."""
    if not QApplication.instance():
        # On Windows the offscreen platform finds none of the system's fonts, and the native one needs no screen.
        QApplication(["foldwise", "-platform", "windows" if sys.platform == "win32" else "offscreen"])
    from engine.export.subject import Subject
    from gui.core import theme
    from gui.report.contents import compose
    from gui.report.layout.pdf import paint_pdf

    theme.load_font()
    report, content = compose(Subject.today(evaluation, holdout, prepared.table), progress), bytearray()
    for share_done in paint_pdf(report, content):
        progress.report(share_done, "Drawing the report")
    path.write_bytes(content)
