"""Lays strips onto pages, and gives each page its footer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from PySide6.QtGui import QPageSize

from engine.core.progress import Progress
from gui.core.theme import LIGHT
from gui.report.layout import styles
from gui.report.layout.blocks import Block, Callout
from gui.report.layout.marks import FilledBox, ReportPage, Strip, Words
from gui.report.layout.strips import strips_of
from gui.report.layout.styles import TextRuler

RESOLUTION = 96
PAPERS = {"a4": QPageSize.PageSizeId.A4, "letter": QPageSize.PageSizeId.Letter}
_NO_FONT = (
    "Some names show as boxes, because the computer that made this report had no font for their script. Install one, "
    "such as Noto Sans, and export again."
)
_SIDE, _TOP, _BOTTOM = 64, 58, 74


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    paper: QPageSize.PageSizeId
    pages: list[ReportPage]
    sections: tuple[str, ...] = ()
    """The names of those that it has."""

    @property
    def size(self) -> tuple[int, int]:
        return _size(self.paper)


def lay_out(blocks: Iterable[Block], title: str, alert: str, paper: str, progress: Progress) -> Report:
    """`alert` stands on every page, so that no page can be passed on without it."""
    width, height = _size(PAPERS[paper])
    ruler, strips = TextRuler(), []
    for block in blocks:
        progress.check()
        strips += strips_of(block, ruler, width - 2 * _SIDE)
    if ruler.lacks_letters("".join(mark.text for strip in strips for mark in strip.marks if isinstance(mark, Words))):
        strips += strips_of(Callout("Missing letters", _NO_FONT, LIGHT.warning), ruler, width - 2 * _SIDE)
    pages = list(_paginate(strips, height - _BOTTOM))
    for number, page in enumerate(pages, 1):
        footer = _footer(title, alert, f"Page {number} of {len(pages)}", ruler, width - 2 * _SIDE)
        page.append((_SIDE, height - _BOTTOM + 22, footer))
    return Report(title, PAPERS[paper], pages)


def _size(paper: QPageSize.PageSizeId) -> tuple[int, int]:
    size = QPageSize.sizePixels(paper, RESOLUTION)
    return size.width(), size.height()


def _paginate(strips: list[Strip], bottom: float) -> Iterator[ReportPage]:
    needs = [0.0] * (len(strips) + 1)
    for at in reversed(range(len(strips))):
        needs[at] = strips[at].space_above + strips[at].height + needs[at + 1] * strips[at].keep_with_next
    page: ReportPage = []
    y: float = _TOP
    for at, strip in enumerate(strips):
        bound = at > 0 and strips[at - 1].keep_with_next
        needed = strip.space_above + strip.height if bound or needs[at] > bottom - _TOP else needs[at]
        if y > _TOP and (strip.starts_page or y + needed > bottom):
            yield page
            page, y = [], _TOP
            if strip.header:
                page.append((_SIDE, y, strip.header))
                y += strip.header.height
        y += strip.space_above * (y > _TOP)
        page.append((_SIDE, y, strip))
        y += strip.height
    if y > _TOP:
        yield page


def _footer(title: str, alert: str, number: str, ruler: TextRuler, width: float) -> Strip:
    small, loud = styles.SMALL, styles.Style(styles.SMALL.size, bold=True, colour=LIGHT.bad)
    number_at = width - ruler.width(number, small)
    alert_at = number_at - 24 - ruler.width(alert, loud)
    name = ruler.shortened(title, small, alert_at - 24)
    words = Words(0, 6, name, small), Words(alert_at, 6, alert, loud), Words(number_at, 6, number, small)
    return Strip(0, [FilledBox(0, 0, width, 0.7, LIGHT.border), *words])
