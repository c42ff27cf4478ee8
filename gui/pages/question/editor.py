"""The card on which one feature or calculated column is made or changed."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLineEdit

from engine.core.findings import UserError
from engine.data.base.names import unused_name
from engine.features.bar_words import shown_formula, stored_formula
from engine.features.formula import column_text
from engine.features.parser import parse
from engine.features.target_kinds import kind_of
from gui.core import theme
from gui.pages.question.builder import Builder, functions_for
from gui.pages.question.formula_box import FormulaBox
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.frame import Card
from gui.widgets.notices import Notices
from gui.widgets.text import Label, plain_tip


class FeatureEditor(Card):
    formula_changed = Signal()
    closed = Signal(str)
    """The name of the feature that was saved, or nothing."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._editing: str | None = None
        self._section, self._word, self._opened_with = "features", "bar", ""
        self._heading, self.builder, self.formula = Label(kind="heading"), Builder(), FormulaBox()
        self.name, self.notices = QLineEdit(), Notices()
        self.name.setAccessibleName("Name")
        self.name.setObjectName("feature.name")
        self._save = button("Add", self.save, "primary")
        self._further = button("Build on it", self._build_further)
        self._further.setToolTip(plain_tip("Makes this formula the input of another function."))
        self._lay_out()
        self.builder.built.connect(self._take_built)
        self.formula.textEdited.connect(self._take_typed)
        self.formula.textChanged.connect(self._check)
        self.name.textChanged.connect(self._check_name)
        for line in (self.formula, self.name):
            line.returnPressed.connect(self.save)

    def _lay_out(self) -> None:
        formula, last = QHBoxLayout(), QHBoxLayout()
        formula.addWidget(self.formula, 1)
        formula.addWidget(self._further)
        last.addWidget(self.name, 1)
        last.addWidget(button("Cancel", lambda: self.closed.emit("")))
        last.addWidget(self._save)
        grid = QGridLayout()
        grid.setSpacing(theme.GAP)
        for row, title in enumerate(("Build", "Formula", "Name")):
            label = Label(title, wrap=False)
            label.setFixedHeight(self.name.sizeHint().height() + 6)
            grid.addWidget(label, row, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(self.builder, 0, 1)
        grid.addLayout(formula, 1, 1)
        grid.addLayout(last, 2, 1)
        self.body.addWidget(self._heading)
        self.body.addLayout(grid)
        self.body.addWidget(self.notices)
        self.body.addStretch()

    def open(self, name: str | None, section: str = "features") -> None:
        """Starts on one of the study's `features` or `columns`, or with no name on a new one."""
        study, table = self._document.study, self._document.table
        assert study and table
        self._editing, self._section, self._word = name, section, self._document.bar_word
        self._heading.setText(f"New {self._noun}" if name is None else f"Change {name}")
        self._save.setText("Add" if name is None else "Save")
        inputs = {other: shown_formula(text, self._word) for other, text in self._formulas.items() if other != name}
        self.builder.suit(table, inputs, self._word)
        self.formula.set_names(table.frame.columns, functions_for(table))
        self.name.setText(name or "")
        if name is not None:
            self.builder.start_from(shown := shown_formula(self._formulas[name], self._word), name)
            self.formula.setText(shown)
        else:
            others = [column for column in table.frame.columns if column != study.target.column]
            own = study.target.column in table.frame.columns and not (others and kind_of(study.target).is_ready_made)
            first = study.target.column if own else others[0]
            self.builder.start_from(column_text(first))
            self.builder.choose("lag" if table.is_series else "")
        self._opened_with = self.formula.text()
        self._check()
        self.formula.setFocus()

    def save(self) -> None:
        study = self._document.study
        if study is None or not self._save.isEnabled():
            return
        name, text = self._chosen_name(), stored_formula(self.formula.text().strip())
        kept = [(name, text) if other == self._editing else (other, own) for other, own in self._formulas.items()]
        if self._document.change({self._section: dict(kept) | {name: text}}):
            self.closed.emit(name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.closed.emit("")
        else:
            super().keyPressEvent(event)

    @property
    def _formulas(self) -> dict[str, str]:
        return getattr(self._document.study, self._section, {})

    @property
    def _noun(self) -> str:
        return self._section.removesuffix("s")

    @property
    def _taken(self) -> list[str]:
        table = self._document.table
        columns = table.frame.columns if table and self._section == "columns" else ()
        return [name for name in (*self._formulas, *columns) if name != self._editing]

    def _chosen_name(self) -> str:
        return self.name.text().strip() or self.name.placeholderText()

    def _take_built(self, formula: str, name: str) -> None:
        self.name.setPlaceholderText(unused_name(name or self._noun, self._taken))
        self.formula.setText(shown_formula(formula, self._word))

    def _take_typed(self, formula: str) -> None:
        self.builder.start_from(formula)
        self.name.setPlaceholderText(unused_name(formula.strip()[:40] or self._noun, self._taken))

    def _build_further(self) -> None:
        self.builder.start_from(self.formula.text(), self._chosen_name())
        self.builder.function.combo.showPopup()

    def _check(self) -> None:
        typed = self.formula.text().strip()
        self._document.unadded_formula = typed if typed != self._opened_with else ""
        self._check_name()
        self.formula_changed.emit()

    def _check_name(self) -> None:
        """A fault in the formula is explained where its preview would be."""
        taken = self._chosen_name() in self._taken
        self.notices.show_error(
            UserError(f"Another {self._noun} is called {self._chosen_name()!r}.") if taken else None
        )
        valid = self._is_valid()
        self._further.setEnabled(valid)
        self._save.setEnabled(valid and not taken)

    def _is_valid(self) -> bool:
        try:
            return bool(self._document.table and parse(self.formula.text(), self._document.table))
        except UserError:
            return False
