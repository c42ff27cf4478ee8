"""The PDF for a command, which has no window and may have no screen."""

from pathlib import Path

from PySide6.QtWidgets import QApplication

from engine.pipeline import Outcome
from engine.results import Results
from engine.setup import Setup
from engine.watch import Watch


def write_pdf(setup: Setup, outcome: Outcome, holdout: Results | None, watch: Watch, path: Path) -> None:
    if not QApplication.instance():
        QApplication(["foldwise", "-platform", "offscreen"])
    from gui import theme
    from gui.report.contents import compose
    from gui.report.pdf import paint_pdf
    from gui.report.subject import Subject

    theme.load_font()
    report, content = compose(Subject.today(outcome, holdout, setup.table), watch), bytearray()
    for share_done in paint_pdf(report, content):
        watch.report(share_done, "Drawing the report")
    path.write_bytes(content)
