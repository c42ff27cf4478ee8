"""Every command of the window, with its menu and its shortcut."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from gui.core import preferences, theme
from gui.shell.steps import STEPS
from gui.widgets.text import without_mnemonic

if TYPE_CHECKING:
    from gui.shell.window import Window

_Key = QKeySequence.StandardKey


class Menus(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self._need_data: list[QAction] = []
        self._need_study: list[QAction] = []
        bar = window.menuBar()
        self._file_menu(bar.addMenu("&File"))
        self._edit_menu(bar.addMenu("&Edit"))
        self._study_menu(bar.addMenu("&Study"))
        self._help_menu(bar.addMenu("&Help"))
        for source in (self._document, self._document.opening, self._document.preview.task):
            source.changed.connect(self._refresh)
        self._refresh()

    def _file_menu(self, menu: QMenu) -> None:
        opener, saver = self._window.opener, self._window.saver
        self.new = _add(menu, "&New", opener.new, _Key.New)
        self.open = _add(menu, "&Open…", opener.choose_files, _Key.Open, "open")
        _add(menu, "Open &folder…", opener.choose_folder)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(self._list_recent)
        menu.addSeparator()
        self._need_data += [
            _add(menu, "Re&load data", self._document.reload, "Ctrl+Shift+R"),
            _add(menu, "Use another &data file…", opener.replace_data),
        ]
        menu.addSeparator()
        self.save = _add(menu, "&Save", saver.save, _Key.Save, "save")
        self.save_as = _add(menu, "Save &as…", saver.save_as, "Ctrl+Shift+S")
        self.save_bundle = _add(menu, "Save as &bundle…", saver.save_bundle)
        self.export = menu.addMenu("&Export")
        self.export.aboutToShow.connect(self._list_exports)
        self._need_study += [self.save, self.save_as, self.export.menuAction()]
        menu.addSeparator()
        _add(menu, "&Quit", self._window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _edit_menu(self, menu: QMenu) -> None:
        self.undo = _add(menu, "&Undo", self._document.undo, _Key.Undo, "undo")
        self.redo = _add(menu, "&Redo", self._document.redo, _Key.Redo, "redo")
        menu.addSeparator()
        self.paste = _add(menu, "&Paste a table", self._window.opener.paste, _Key.Paste)
        menu.addSeparator()
        self.preferences = _add(menu, "Pre&ferences…", partial(self._show_dialog, "preferences"), "Ctrl+,")
        self.preferences.setMenuRole(QAction.MenuRole.PreferencesRole)

    def _study_menu(self, menu: QMenu) -> None:
        self.run = _add(menu, "&Run", self._document.run, "Ctrl+R", "run")
        self.run.setShortcuts([self.run.shortcut(), QKeySequence("F5")])
        self.stop = _add(menu, "&Stop", self._document.stop, "Ctrl+.", "stop")
        show_history = partial(self._show_dialog, "history", self._window.document)
        self.history = _add(menu, "&History…", show_history, "Ctrl+Shift+H", "history")
        menu.addSeparator()
        for number, step in enumerate(STEPS, start=1):
            go = partial(self._document.go_to, step)
            self._need_data.append(_add(menu, f"&{number}  {step.capitalize()}", go, f"Ctrl+{number}"))

    def _help_menu(self, menu: QMenu) -> None:
        self.manual = _add(
            menu, "&Manual", partial(self._show_dialog, "manual", lambda: self._window.step), "F1", "help"
        )
        self.about = _add(menu, "&About Foldwise", partial(self._show_dialog, "about"))
        self.about.setMenuRole(QAction.MenuRole.AboutRole)

    def _show_dialog(self, name: str, *arguments: object) -> None:
        """Builds gui/dialogs/<name>.py's dialog on demand, which keeps it out of the start-up time."""
        dialog = getattr(import_module(f"gui.dialogs.{name}"), f"{name.capitalize()}Dialog")
        (self._window.findChild(dialog) or dialog(self._window, *arguments)).present()

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in preferences.recent_files():
            _add(
                self.recent,
                without_mnemonic(f"{path.name}  ({path.parent})"),
                partial(self._window.opener.open, [path]),
            )
        if self.recent.isEmpty():
            self.recent.addAction("No files yet").setEnabled(False)

    def _list_exports(self) -> None:
        if self.export.isEmpty():
            from gui.shell.exports import Exports

            self.export.addActions(Exports(self._document, self._window).actions)

    def _refresh(self) -> None:
        document = self._document
        for action in self._need_data:
            action.setEnabled(document.data is not None)
        for action in self._need_study:
            action.setEnabled(document.study is not None)
        for action in (self.save_bundle, self.history):
            action.setEnabled(document.study is not None and document.table is not None)
        self.undo.setEnabled(document.can_undo)
        self.redo.setEnabled(document.can_redo)
        self.run.setEnabled(document.can_run)
        self.stop.setEnabled(document.can_stop)


def _add(menu: QMenu, text: str, command: Callable[[], object], keys: str | _Key = "", icon: str = "") -> QAction:
    action = menu.addAction(text)
    action.triggered.connect(lambda: command())
    if keys:
        action.setShortcuts(QKeySequence.keyBindings(keys) if isinstance(keys, _Key) else [QKeySequence(keys)])
        action.setToolTip(f"{action.iconText()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
    if icon:
        action.setIcon(theme.icon(icon))
        action.setIconText(action.iconText().removesuffix("…"))
        action.setIconVisibleInMenu(False)
    return action
