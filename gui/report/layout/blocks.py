"""What a report is made of. All text is plain: nothing here is ever read as markup."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gui.charts.base import Chart
from gui.core.theme import LIGHT
from gui.report.layout.styles import BODY, Style


@dataclass(frozen=True)
class Heading:
    text: str
    is_section: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Style = BODY
    introduces: bool = False
    """Whether it stays on the page of what follows."""


@dataclass(frozen=True)
class Callout:
    """A tinted box. Its label says what its colour does."""

    label: str
    text: str
    colour: str = LIGHT.muted
    style: Style = BODY


@dataclass(frozen=True)
class Facts:
    """Names on the left, and their values on the right."""

    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Cell:
    text: str
    colour: str = LIGHT.text
    bold: bool = False
    fill: str = ""


@dataclass(frozen=True)
class TableBlock:
    """Its header repeats on each page. Columns that do not fit follow below, each time with the first one."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    words: Sequence[int] = (0,)
    """The columns that hold words, which wrap. The others hold figures, which stand on the right."""


@dataclass(frozen=True)
class Figures:
    """Charts side by side. Each is made only when its page is painted, since widgets belong to the UI thread."""

    makers: Sequence[Callable[[], Chart]]
    height: float = 250
    caption: str = ""
    keep_with_next: bool = False


@dataclass(frozen=True)
class Listing:
    """Lines of a file, on a tinted ground."""

    text: str


@dataclass(frozen=True)
class PageBreak:
    pass


Block = Heading | Paragraph | Callout | Facts | TableBlock | Figures | Listing | PageBreak
