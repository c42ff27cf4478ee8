"""The top of the page: the verdict in a sentence, and whatever makes the scores below it doubtful."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.core.findings import counted
from engine.results.question import asked, rows_left_out
from engine.scoring.evaluation import Evaluation
from engine.workflow.advice import Advice, next_step
from gui.pages.audit.findings import fix_actions
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.notices import Action, Notice
from gui.widgets.text import Label, clear_layout, plain_tip

_Strip = tuple[str, str, tuple[Action, ...]]
_AUDIT = "results/Audit"
_BELOW = {"leak": "Leaky run. The cause is below.", "warning": "Read the warning below before you trust the scores."}


class Header(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.question = Label(kind="muted")
        self.sentence, self.detail = Label(kind="lead"), Label()
        self.sentence.setObjectName("Verdict")
        for label in (self.sentence, self.detail):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._warnings = button("", self._show_audit, "link", "warning")
        self._advice: Advice | None = None
        self.next = button("", self._follow_advice, "primary")
        self._strips: list[_Strip] = []
        self._strip_column = QVBoxLayout()
        self._strip_column.setSpacing(4)
        self._strip_column.setContentsMargins(0, 2, 0, 0)
        words, row = QVBoxLayout(), QHBoxLayout()
        for label in (self.question, self.sentence):
            words.addWidget(label)
        row.addLayout(words, 1)
        for widget in (self._warnings, self.next):
            row.addSpacing(8)
            row.addWidget(widget)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(row)
        column.addWidget(self.detail)
        column.addLayout(self._strip_column)

    def show_evaluation(self, evaluation: Evaluation, beside_audit: bool) -> None:
        """With `beside_audit`, the findings are on show below, so it neither repeats them nor leads to them."""
        sentence, detail = self._words(evaluation)
        self.question.setText(f"{asked(evaluation.results)} {rows_left_out(evaluation.results)}".strip())
        self.sentence.setText(sentence)
        self.detail.setText(detail)
        self.detail.setVisible(bool(detail))
        document = self._document
        current = not (document.stale or document.run_state.active)
        self._advice = next_step(evaluation, document.holdout is not None) if current else None
        self.next.setVisible(self._advice is not None and not (beside_audit and self._advice.place == _AUDIT))
        if self._advice:
            self.next.setText(f"Next: {self._advice.button}")
            self.next.setToolTip(plain_tip(self._advice.sentence))
        strips = self._strips_for(evaluation, beside_audit)
        warnings = [each.message for each in evaluation.results.findings if each.severity == "warning"]
        self._warnings.setText(counted(len(warnings), "warning"))
        self._warnings.setVisible(not beside_audit and not set(warnings) <= {text for _, text, _ in strips})
        if strips != self._strips:
            self._strips = strips
            clear_layout(self._strip_column)
            for strip in strips:
                self._strip_column.addWidget(_one_line_notice(*strip))

    def _words(self, evaluation: Evaluation) -> tuple[str, str]:
        if evaluation.verdict:
            answer, rest = evaluation.verdict.answer_and_rest
            return answer, "" if evaluation.results.leaky else f"{rest} {evaluation.verdict.size}".strip()
        partial = "These scores rest on the fits made so far, which differ between models."
        if self._document.run_state.active:
            return "Running…", f"{partial} The verdict comes at the end."
        return "The run was stopped, so there is no verdict.", partial

    def _strips_for(self, evaluation: Evaluation, beside_audit: bool) -> list[_Strip]:
        document = self._document
        running, strips = document.run_state.active, list[_Strip]()
        if running and evaluation.verdict:
            strips.append(("info", "These are the earlier results. A new run is under way.", ()))
        elif document.stale:
            again = () if running else (("Run again", document.run),)
            what = "the data has" if document.data_differs else "the settings have"
            strips.append(("warning", f"Stale: {what} changed since this run.", again))
        elif not running and not evaluation.verdict:
            strips.append(("info", "The fits that finished are kept.", (("Finish the run", document.run),)))
        found = self._finding_strip(evaluation)
        # The strip keeps its place, or the tabs would move from under the pointer.
        return strips + [(severity, _BELOW[severity], ()) for severity, *_ in found] if beside_audit else strips + found

    def _finding_strip(self, evaluation: Evaluation) -> list[_Strip]:
        """The one finding that matters most to the scores, if any does."""
        document, findings = self._document, evaluation.results.findings
        waits = evaluation.verdict and evaluation.verdict.verdict == "unconfirmed"
        questions = evaluation.results.unconfirmed if waits else []
        if leaks := [finding for finding in findings if finding.severity == "leak"]:
            more = f" The audit lists {counted(len(leaks) - 1, 'more leak')}." * (len(leaks) > 1)
            return [("leak", f"Leaky run. {leaks[0].message}{more}", ())]
        if questions and not (document.run_state.active or document.stale):
            return [("warning", questions[0].message, fix_actions(document, questions[0]))]
        later = next((finding for finding in findings if finding.code == "trains_on_later_rows"), None)
        return [("warning", later.message, ())] if later else []

    def _follow_advice(self) -> None:
        if self._advice:
            self._document.go_to(self._advice.place)

    def _show_audit(self) -> None:
        self._document.go_to(_AUDIT)


def _one_line_notice(severity: str, message: str, actions: tuple[Action, ...]) -> Notice:
    notice = Notice(severity, message)
    row = notice.layout()
    assert row is not None
    row.setContentsMargins(10, 4, 6, 4)
    row.setAlignment(notice.findChildren(QWidget)[0], Qt.AlignmentFlag.AlignVCenter)
    for text, on_click in actions:
        row.addWidget(button(text, on_click, "link"))
    return notice
