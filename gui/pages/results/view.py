"""What every tab of the Results page is: data prepared off the UI thread, then displayed."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.features.labelled import LabelledData
from engine.results.results import Results
from engine.scoring.evaluation import Evaluation
from engine.scoring.scores import Scores
from gui.core import theme
from gui.state.document import Document

T = TypeVar("T")
Picker = Literal["metric", "model", "symbol", "fold", "horizon"]
Memory = dict[Callable[..., Any], tuple[tuple[Hashable, ...], Any]]


@dataclass(frozen=True, eq=False)
class Focus:
    """The selection, as it applies to one outcome. A symbol or fold of None means all of them."""

    evaluation: Evaluation
    metric: str
    model: str
    symbol: int | None
    fold: int | None
    memory: Memory
    labelled: LabelledData | None
    """The data behind the results, while they are not stale."""
    put_off: list[Callable[[], object]] = field(default_factory=list)
    horizons: tuple[str, ...] = ()
    horizon: int = 0
    """Where a view shows one of several horizons: all of them in words, and the position of the one in `evaluation`."""

    @property
    def results(self) -> Results:
        return self.evaluation.results

    @property
    def scores(self) -> Scores:
        return self.evaluation.scores

    def once(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """`make(*arguments)`, kept while the arguments stay the same, so that a click does not repeat slow work."""
        if not self._knows(make, arguments):
            self.memory[make] = arguments, make(*arguments)
        kept: T = self.memory[make][1]
        return kept

    def later(self, make: Callable[..., T], *arguments: Hashable) -> T | None:
        """As `once`, but None at first: the view shows what it has, and is prepared again when this is known."""
        if self._knows(make, arguments):
            return self.once(make, *arguments)
        self.put_off.append(partial(self.once, make, *arguments))
        return None

    def _knows(self, make: Callable[..., object], arguments: tuple[Hashable, ...]) -> bool:
        return make in self.memory and self.memory[make][0] == arguments


class View(QWidget, Generic[T]):
    outdated = Signal()
    """One of its own controls has changed."""

    title = ""
    summary = ""
    pickers: tuple[Picker, ...] = ()
    one_horizon = False
    """Whether it shows one of several horizons at a time, as an ordinary run."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(theme.GAP)

    def assemble(self) -> Iterator[None]:
        """For a view that takes long enough to build that it does so in parts, as a `Page` does."""
        yield

    @staticmethod
    def applies(results: Results) -> bool:
        return True

    @staticmethod
    def models(results: Results) -> list[str]:
        """Those that it can show."""
        return [model.name for model in results.models]

    @staticmethod
    def first_model(focus: Focus) -> str:
        """The model to show until the user selects one. The focus has the most skilful of the study's own."""
        return focus.model

    def heightForWidth(self, width: int) -> int:
        """The least, so that charts shrink to fit the window before it scrolls."""
        return self.column.minimumHeightForWidth(width)

    def prepare(self, focus: Focus) -> T:
        """Runs on another thread, so it must touch no widget."""
        raise NotImplementedError

    def display(self, focus: Focus, content: T) -> None:
        raise NotImplementedError
