"""The top of the page: the verdict in a sentence, and whatever makes the scores below it doubtful."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.core.findings import Fix, counted
from engine.results.question import asked, rows_left_out
from engine.scoring.evaluation import Evaluation
from engine.workflow.advice import Advice, next_step
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.notices import Action, Notice
from gui.widgets.text import Label, clear_layout, plain_tip

_Strip = tuple[str, str, tuple[Action, ...]]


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
        words, beside, row = QVBoxLayout(), QVBoxLayout(), QHBoxLayout()
        for label in (self.question, self.sentence, self.detail):
            words.addWidget(label)
        for widget in (self.next, self._warnings):
            beside.addWidget(widget, 0, Qt.AlignmentFlag.AlignRight)
        beside.addStretch()
        row.addLayout(words, 1)
        row.addSpacing(12)
        row.addLayout(beside)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(row)
        column.addLayout(self._strip_column)

    def show_evaluation(self, evaluation: Evaluation) -> None:
        sentence, detail = self._words(evaluation)
        self.question.setText(f"{asked(evaluation.results)} {rows_left_out(evaluation.results)}".strip())
        self.sentence.setText(sentence)
        self.detail.setText(detail)
        self.detail.setVisible(bool(detail))
        document = self._document
        current = not (document.stale or document.run_state.active)
        self._advice = next_step(evaluation, document.holdout is not None) if current else None
        self.next.setVisible(self._advice is not None)
        if self._advice:
            self.next.setText(f"Next: {self._advice.button}")
            self.next.setToolTip(plain_tip(self._advice.sentence))
        warnings = sum(finding.severity == "warning" for finding in evaluation.results.findings)
        self._warnings.setText(counted(warnings, "warning"))
        self._warnings.setVisible(warnings > 0)
        if (strips := self._strips_for(evaluation)) != self._strips:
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

    def _strips_for(self, evaluation: Evaluation) -> list[_Strip]:
        document, findings = self._document, evaluation.results.findings
        running, strips = document.run_state.active, list[_Strip]()
        if running and evaluation.verdict:
            strips.append(("info", "These are the earlier results. A new run is under way.", ()))
        elif document.stale:
            again = () if running else (("Run again", document.run),)
            what = "the data has" if document.data_differs else "the settings have"
            strips.append(("warning", f"Stale: {what} changed since this run.", again))
        elif not running and not evaluation.verdict:
            strips.append(("info", "The fits that finished are kept.", (("Finish the run", document.run),)))
        waits = evaluation.verdict and evaluation.verdict.verdict == "unconfirmed"
        questions = evaluation.results.unconfirmed if waits else []
        if leaks := [finding for finding in findings if finding.severity == "leak"]:
            more = f" There {'is' if len(leaks) == 2 else 'are'} {counted(len(leaks) - 1, 'more leak')}." * (
                len(leaks) > 1
            )
            strips.append(("leak", f"Leaky run. {leaks[0].message}{more}", ()))
        elif questions and not (running or document.stale):
            answers = tuple((fix.label, partial(self._answer, fix)) for fix in questions[0].fixes)
            strips.append(("warning", questions[0].message, answers))
        elif later := next((finding for finding in findings if finding.code == "trains_on_later_rows"), None):
            strips.append(("warning", later.message, ()))
        return strips

    def _follow_advice(self) -> None:
        if self._advice:
            self._document.go_to(self._advice.place)

    def _answer(self, fix: Fix) -> None:
        self._document.apply_from_run(fix)
        self._document.run()

    def _show_audit(self) -> None:
        self._document.go_to("results/Audit")


def _one_line_notice(severity: str, message: str, actions: tuple[Action, ...]) -> Notice:
    notice = Notice(severity, message)
    row = notice.layout()
    assert row is not None
    row.setContentsMargins(10, 4, 6, 4)
    row.setAlignment(notice.findChildren(QWidget)[0], Qt.AlignmentFlag.AlignVCenter)
    for text, on_click in actions:
        row.addWidget(button(text, on_click, "link"))
    return notice
