"""The tab that scores a file of new rows."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from engine.core.findings import counted
from engine.core.progress import Progress
from engine.export.forecasts import scored_table
from engine.features.target_kinds import kind_of
from engine.workflow.final import FinalModel
from engine.workflow.forecast import caveats
from engine.workflow.score_file import ScoredFile, read_for, score_file
from gui.core import theme
from gui.pages.use.tables import displayed
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.buttons import button
from gui.widgets.empty import EmptyState
from gui.widgets.notices import Notices
from gui.widgets.text import Label

_ABOUT = (
    "Its rows come back in their order, with their own columns and a prediction for each. It needs the columns that "
    "the model reads, in any order."
)


@dataclass(frozen=True, eq=False)
class ScoreContent:
    scored: ScoredFile
    table: pa.Table
    frame: tuple[pd.DataFrame, dict[str, ColumnStyle]]
    words: tuple[str, str]

    @staticmethod
    def of(final: FinalModel, path: Path, progress: Progress) -> "ScoreContent":
        """Reads and scores a file. It runs on another thread."""
        scored = score_file(final, read_for(final.prepared, final.spec, path, progress), progress)
        table, made = scored_table(final, scored), int(np.count_nonzero(~np.isnan(scored.forecasts.predicted)))
        share = f"{made:,} of " * (made < len(table)) + counted(len(table), "row")
        frame = displayed(table, len(scored.new.written), kind_of(final.prepared.study.target).is_return)
        return ScoreContent(
            scored, table, frame, (f"Scored {share} of {path.name}.", " ".join(caveats(scored.forecasts)))
        )


class ScoreView(QStackedWidget):
    def __init__(self, choose: Callable[[], object]) -> None:
        super().__init__()
        self.empty = EmptyState("Score a file of new rows", _ABOUT, "Choose a file…", choose, "open")
        self.headline, self.detail, self.notices = Label(kind="lead"), Label(kind="muted"), Notices(most=2)
        self.table, self._filled = DataTable("Scored rows"), QWidget()
        top = QHBoxLayout()
        top.addWidget(self.headline, 1)
        top.addWidget(button("Score another file…", choose))
        column = QVBoxLayout(self._filled)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        column.addLayout(top)
        column.addWidget(self.detail)
        column.addWidget(self.notices)
        column.addWidget(self.table, 1)
        self.addWidget(self.empty)
        self.addWidget(self._filled)

    def display(self, content: ScoreContent | None) -> None:
        self.setCurrentWidget(self._filled if content else self.empty)
        if content:
            self.headline.setText(content.words[0])
            self.detail.setText(content.words[1])
            self.notices.show_all(content.scored.findings)
            self.table.set_frame(*content.frame)
