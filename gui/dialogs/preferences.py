"""Settings of this machine. Each takes effect at once."""

import os
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QWidget

from engine.core.number_text import format_number
from engine.core.progress import Progress
from engine.run.store import Store
from gui.core import preferences, theme
from gui.core.tasks import Task
from gui.forms.form import FormRow
from gui.widgets.buttons import button
from gui.widgets.dialog_window import Dialog
from gui.widgets.editors import ChoiceEditor, Editor, NumberEditor, TextEditor
from gui.widgets.progress import TaskBar
from gui.widgets.text import Label

_GIGABYTE = 10**9


class PreferencesDialog(Dialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window, "Preferences")
        self.setMinimumWidth(480)
        self._storing = Task(self)
        self._changes: list[Callable[[Store], None]] = []

        look = ChoiceEditor(theme.MODES.items())
        look.edited.connect(theme.apply)
        self._add("theme", "Theme", look, preferences.text("theme", "system"))

        counts = [(count, str(count)) for count in range(1, (os.cpu_count() or 1) + 1)]
        workers = ChoiceEditor([(0, "One for each core"), *counts])
        about = "How many models are fitted at once. Fewer leave more memory and time for other programs."
        self._add("workers", "Workers", workers, preferences.number("workers"), about)

        cluster = TextEditor()
        cluster.line.setPlaceholderText("None: fit on this computer")
        about = "The address of a Dask scheduler, such as tcp://host:8786. Your features and labels are sent to it."
        self._add("cluster", "Cluster", cluster, preferences.text("cluster"), about)

        self._limit = NumberEditor(0, 10_000, whole=False, suffix=" GB")
        self._limit.setObjectName("limit")
        self._limit.setEnabled(False)
        self._limit.edited.connect(self._set_limit)
        about = "Finished fits are kept, so that a run resumes and a change refits only what it touches."
        self.body.addWidget(FormRow("Stored fits", self._limit, about))
        self._size = Label()
        row = QHBoxLayout()
        row.addWidget(self._size, 1)
        row.addWidget(button("Clear", partial(self._change_store, Store.clear)))
        self.body.addLayout(row)
        self.body.addWidget(TaskBar(self._storing))
        self.body.addStretch()
        self._change_store(lambda _: None)

    def _add(self, key: str, title: str, editor: Editor, value: object, about: str = "") -> None:
        editor.setObjectName(key)
        editor.set_value(value)
        editor.edited.connect(lambda value: preferences.put(key, str(value).strip()))
        self.body.addWidget(FormRow(title, editor, about))

    def _set_limit(self, gigabytes: float) -> None:
        self._change_store(lambda store: setattr(store, "limit", round(gigabytes * _GIGABYTE)))

    def _change_store(self, change: Callable[[Store], None]) -> None:
        def work(_: Progress) -> tuple[int, int]:
            store = Store()
            try:
                # A newer start replaces one that still waits, whose change must not be lost.
                while changes:
                    changes.pop(0)(store)
                return store.size, store.limit
            finally:
                store.close()

        changes = self._changes
        changes.append(change)
        self._storing.start(work, self._show_store)

    def _show_store(self, size_and_limit: tuple[int, int]) -> None:
        size, limit = size_and_limit
        self._size.setText(
            f"{format_number(size / 1e6, 2)} MB in use. Clearing keeps the history and the holdout ledger."
        )
        self._limit.set_value(limit / _GIGABYTE)
        self._limit.setEnabled(True)
