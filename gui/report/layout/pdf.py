"""Paints a report's pages as a PDF."""

from collections.abc import Generator

from PySide6.QtCore import QBuffer, QMarginsF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter

from gui.report.layout.marks import paint_page
from gui.report.layout.pages import RESOLUTION, Report


def paint_pdf(report: Report, into: bytearray) -> Generator[float, None, None]:
    """Yields the share done after each short step. It goes to memory, since Qt would not report a failed write."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setCreator("Foldwise")
    writer.setTitle(report.title)
    writer.setResolution(RESOLUTION)
    writer.setPageSize(QPageSize(report.paper))
    writer.setPageMargins(QMarginsF())
    with QPainter(writer) as painter:
        for number, page in enumerate(report.pages):
            if number:
                writer.newPage()
            for _ in paint_page(painter, page):
                yield number / len(report.pages)
    into += buffer.data().data()
