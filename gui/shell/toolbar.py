"""The toolbar: files, Run and Stop with the run's progress, Export, and the holdout's state."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolBar, QToolButton, QWidget

from engine.core.number_text import format_duration
from gui.core import theme
from gui.shell.holdout_badge import HoldoutBadge
from gui.shell.menus import Menus
from gui.state.document import Document, RunState
from gui.widgets.buttons import button
from gui.widgets.progress import ProgressBar
from gui.widgets.text import Label, plain_tip


class Toolbar(QToolBar):
    def __init__(self, document: Document, menus: Menus) -> None:
        super().__init__("Toolbar", movable=False)
        self._document = document
        self.setObjectName("toolbar")
        self.setIconSize(QSize(18, 18))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggleViewAction().setVisible(False)
        self.addActions([menus.open, menus.save])
        for action in (menus.undo, menus.redo):
            tool = QToolButton()
            tool.setDefaultAction(action)
            self.addWidget(tool)
        self.addSeparator()
        self.run = button("Run", menus.run.trigger, "primary", "run")
        self.run.setObjectName("run")
        self.run.setToolTip(menus.run.toolTip())
        self.run.setMinimumWidth(88)
        self.run.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.addWidget(self.run)
        self.addAction(menus.stop)
        self.stop = self.widgetForAction(menus.stop)
        self.addSeparator()
        self.export = QToolButton()
        self.export.setText("Export")
        self.export.setIcon(theme.icon("export"))
        self.export.setToolButtonStyle(self.toolButtonStyle())
        self.export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.export.setMenu(menus.export)
        # Qt would leave the button lit after a dialog that the menu opened.
        menus.export.aboutToHide.connect(lambda: self.export.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
        self.addWidget(self.export)
        self.addAction(menus.history)
        self._bar, self.progress = ProgressBar(), Label(kind="muted", wrap=False)
        self.addWidget(self._progress_area())
        self.holdout = HoldoutBadge(document)
        (badge := self.addWidget(self.holdout)).setVisible(False)
        self.holdout.known.connect(badge.setVisible)
        document.changed.connect(self._refresh)
        self.run.setEnabled(menus.run.isEnabled())
        menus.run.enabledChanged.connect(self.run.setEnabled)
        document.runner.task.changed.connect(self._show_progress)
        self._refresh()

    def _progress_area(self) -> QWidget:
        area = QWidget()
        area.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._bar.setFixedWidth(150)
        self.progress.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        row = QHBoxLayout(area)
        row.setContentsMargins(theme.MARGIN, 0, theme.GAP, 0)
        row.addWidget(self._bar)
        row.addWidget(self.progress, 1)
        return area

    def _refresh(self) -> None:
        self.export.setEnabled(self._document.study is not None)
        self._show_progress()

    def _show_progress(self) -> None:
        document, runner = self._document, self._document.runner
        self._bar.setVisible(runner.state.active)
        self._bar.show_share(runner.task.share_done)
        if runner.state == RunState.RUNNING:
            left = runner.seconds_left
            text = runner.task.doing + (f" · about {format_duration(left)} left" if left else "")
        elif runner.state.active:
            text = "Stopping" if runner.state == RunState.STOPPING else "Getting ready"
        elif document.stale:
            # The Results page says so, beside the results.
            text = ""
        elif runner.state == RunState.STOPPED:
            text = "Stopped. Run goes on from where it was."
        elif runner.state == RunState.DONE and document.evaluation:
            text = f"Finished in {format_duration(document.evaluation.results.info.seconds)}"
        else:
            text = ""
        self.progress.setText(text)
        self.progress.setToolTip(plain_tip(text))
