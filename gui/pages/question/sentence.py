"""The study's question, as a sentence whose parts the user changes."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from engine.audit.horizon import horizon_advice
from engine.core.findings import Finding, Fix, UserError
from engine.data.roles import is_text
from engine.data.table import Table
from engine.features.bar_words import finding_in_own_words, in_own_words
from engine.features.questions import QUESTION_WORDS, is_answered, question_of
from engine.features.target_kinds import TARGET_KINDS, kind_of
from engine.study.horizons import horizon_choices, horizons_in, with_longest
from engine.study.study import Study
from engine.workflow.defaults import retargeted
from engine.workflow.previews import column_choices, visible_rows
from gui.core import theme
from gui.core.tasks import Task
from gui.state.document import Document
from gui.widgets.editors import ChoiceEditor, Editor, LengthEditor, NumberEditor
from gui.widgets.notices import Notices
from gui.widgets.text import Label

_TASKS = {"regression": "a number", "classification": "classes"}
_NAMES = {
    "question": "Question", "kind": "What to predict", "column": "Column to predict", "task": "Treat as",
    "known_at": "When it is known", "horizon": "Horizon", "take_profit": "Take profit", "stop_loss": "Stop loss",
    "positive": "Class of interest", "horizons": "Shorter horizons",
}  # fmt: skip
_BARRIERS = {"take_profit": "profit at", "stop_loss": "stop at"}
_HORIZON_WORDS = {"as_is": "known in", "barrier": "within", "volatility": "over"}
_WORDS_WIDTH = 68
_UNANSWERED, _AFTER_A_WAIT = "Choose…", 0


class SentencePart(QWidget):
    """A few words of the sentence, the editor that follows them, and room for its error."""

    def __init__(self, editor: Editor, notices: Notices) -> None:
        super().__init__()
        self.words, self.editor, self.notices = Label(), editor, notices
        self.words.setFixedWidth(_WORDS_WIDTH)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        grid.addWidget(self.words, 0, 0)
        grid.addWidget(editor, 0, 1)
        grid.addWidget(notices, 1, 0, 1, 2)


class SentenceForm(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._editing, self._advising, self._listing = Task(self), Task(self), Task(self)
        self._edits: dict[str, object] = {}
        """Those that have not yet reached the study."""
        self._advised: object = None
        self._listed: object = None
        self._choices: tuple[list[str], list[str]] = [], []
        self._questions, self._columns, self._known = ChoiceEditor(), ChoiceEditor(), ChoiceEditor()
        self._positive, self._horizons = ChoiceEditor(), ChoiceEditor()
        self._horizon = LengthEditor()
        editors: dict[str, Editor] = {
            "question": self._questions,
            "kind": ChoiceEditor((name, kind.title) for name, kind in TARGET_KINDS.items()),
            "column": self._columns,
            "task": ChoiceEditor(_TASKS.items()),
            "positive": self._positive,
            "known_at": self._known,
            "horizon": self._horizon,
            "horizons": self._horizons,
            "take_profit": NumberEditor(0.001, 10_000, whole=False, suffix="%"),
            "stop_loss": NumberEditor(0.001, 99.9, whole=False, suffix="%"),
        }
        self.rows = {name: SentencePart(editor, Notices(self.apply)) for name, editor in editors.items()}
        self.advice = Notices(self.apply)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        for name, editor in editors.items():
            editor.setObjectName(_key(name))
            editor.set_name(_NAMES[name])
            editor.edited.connect(partial(self._edit_one, name))
            column.addWidget(self.rows[name])
        column.addWidget(self.advice)
        self._editing.failed.connect(self._refuse)
        document.opened.connect(self._forget_edits)
        document.table_changed.connect(self._forget_table)

    def apply(self, fix: Fix) -> None:
        """Applies a fix. One of the target takes the features and models along, as an edit does."""
        if all(key.startswith("target.") for key in fix.changes):
            self._edit({key.removeprefix("target."): value for key, value in fix.changes.items()})
        else:
            self._document.apply(fix)

    def refresh(self) -> None:
        study, table = self._document.study, self._document.table
        if not study or not table or self._editing.busy:
            return
        if self._listed is not table:
            self._listed, self._choices = table, (list(table.frame.columns), [])
            self._listing.start(lambda _: column_choices(study, table), self._take_choices)
        self._offer(study, table)
        self._horizon.call_bars(self._document.bar_word)
        parts = _parts(study, table, bool(self._choices[1]))
        labelled = self._document.prepared.labelled if self._document.prepared else None
        if labelled and len(labelled.classes) > 1 and not kind_of(study.target).classes:
            own = labelled.merged_from or labelled.classes
            every: list[tuple[object, str]] = [(None, "every class")] * (len(own) > 2)
            self._positive.set_choices([*every, *((name, name) for name in sorted(own))])
            parts["positive"] = "to find", labelled.classes[1] if len(labelled.classes) == 2 else None
        for name, row in self.rows.items():
            error = self._document.error_under(_key(name)) if is_answered(study, table) else None
            words, value = parts.get(name, ("", None))
            row.words.setText(words)
            if name in parts:
                row.editor.set_value(value)
            row.editor.setVisible(name in parts)
            row.notices.show_error(error)
            row.setVisible(name in parts or error is not None)
        if (table, study.target, study.holdout) != self._advised:
            self._advised = table, study.target, study.holdout
            self.advice.show_all()
            self._advising.cancel()
            if table.is_series and study.target.column in table.frame.columns:
                self._advising.start(lambda _: horizon_advice(table, study, visible_rows(table, study)), self._advise)

    def _advise(self, findings: list[Finding]) -> None:
        # The page itself asks for a missing horizon.
        word = self._document.bar_word
        self.advice.show_all(finding_in_own_words(each, word) for each in findings if each.code != "horizon_asked")

    def _offer(self, study: Study, table: Table) -> None:
        target, (columns, dates) = study.target, self._choices
        questions = [(name, words.title.lower()) for name, words in QUESTION_WORDS.items()]
        self._questions.set_choices([(None, _UNANSWERED)] * (not study.question and not target.column) + questions)
        if table.time is None:
            self._questions.set_choices(questions[-1:])
        self._columns.set_choices([("", _UNANSWERED)] * (not target.column) + [(name, name) for name in columns])
        if target.horizon:
            choices = horizon_choices(target.horizons[-1])
            if target.horizons not in map(horizons_in, choices):
                choices[target.horizon] = in_own_words(target.horizon_text, self._document.bar_word)
            self._horizons.set_choices(choices.items())
        unanswered = [(None, _UNANSWERED)] * (not (target.horizon or target.known_at))
        self._known.set_choices(
            [*unanswered, (_AFTER_A_WAIT, "after a wait"), *((name, f"on {name}") for name in dates)]
        )

    def _take_choices(self, choices: tuple[list[str], list[str]]) -> None:
        self._choices = choices
        self.refresh()

    def _edit_one(self, name: str, value: object) -> None:
        study, table = self._document.study, self._document.table
        if name == "horizon" and study and len(study.target.horizons) > 1:
            value = with_longest(study.target.horizons, str(value))
        name = "horizon" if name == "horizons" else name
        if name == "known_at" and value == _AFTER_A_WAIT and table:
            name, value = "horizon", "1 bar" if table.is_series else "1d"
        self._edit({name: round(value / 100, 12) if name in _BARRIERS and isinstance(value, float) else value})

    def _edit(self, edits: Mapping[str, object]) -> None:
        study, table = self._document.study, self._document.table
        if study and table:
            self._edits = wanted = self._edits | dict(edits)
            self._editing.start(lambda _: retargeted(study, table, wanted), self._make)

    def _make(self, changes: dict[str, object]) -> None:
        self._edits = {}
        self._document.change(changes)
        self.refresh()

    def _refuse(self, error: UserError) -> None:
        self._edits = {}
        self.rows.get(error.key.removeprefix("target."), self.rows["column"]).notices.show_error(error)

    def _forget_table(self) -> None:
        self._advised = self._listed = None
        self._listing.cancel()

    def _forget_edits(self) -> None:
        self._editing.cancel()
        self._edits = {}


def _key(name: str) -> str:
    return name if name == "question" else f"target.{name}"


def _parts(study: Study, table: Table, has_dates: bool) -> dict[str, tuple[str, object]]:
    """The parts of the sentence that apply, each with its leading words and its value."""
    target, kind = study.target, kind_of(study.target)
    question = question_of(study) if target.column else study.question
    parts: dict[str, tuple[str, object]] = {"question": ("I want to", question), "column": ("namely", target.column)}
    if target.column not in table.frame.columns:
        return parts
    if table.is_series:
        parts |= {"kind": ("namely", target.kind), "column": ("in" if kind.is_ready_made else "of", target.column)}
    if not (kind.task or is_text(table, target.column)):
        parts["task"] = "as", target.task or "regression"
    if table.time is not None and (has_dates or target.known_at or not target.horizon):
        parts["known_at"] = "known", target.known_at or (_AFTER_A_WAIT if target.horizon else None)
    if table.time is not None and target.horizon:
        words = "of" if "known_at" in parts else _HORIZON_WORDS.get(target.kind, "ahead by")
        parts["horizon"] = words, target.horizons[-1]
        if (
            table.is_series
            and not kind.is_ready_made
            and len(choices := horizon_choices(target.horizons[-1])) + len(target.horizons) > 2
        ):
            same = (written for written in choices if horizons_in(written) == target.horizons)
            parts["horizons"] = "and", next(same, target.horizon)
    for name in _BARRIERS.keys() & kind.starts_with.keys():
        parts[name] = _BARRIERS[name], round(100 * (getattr(target, name) or 0), 10)
    return parts
