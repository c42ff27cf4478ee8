"""The steps of a study: their list and their states."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget

from engine.core.findings import Finding, UserError
from gui.core import theme
from gui.state.document import Document
from gui.widgets.notices import SEVERITY_COLOURS
from gui.widgets.text import plain_tip

STEPS = ("data", "question", "split", "models", "results", "holdout", "use")
_STEP_OF_KEY = {
    "data": "data", "split": "split", "holdout": "split", "models": "models", "audit": "results", "trading": "results",
} | dict.fromkeys(("question", "columns", "target", "features", "preparation"), "question")  # fmt: skip
_STATE_COLOURS = SEVERITY_COLOURS | {"todo": "baseline", "busy": "accent"}
_STATE_WORDS = {
    "good": "Ready", "todo": "Not done yet", "busy": "Working", "warning": "Needs a look", "error": "Needs fixing",
    "leak": "A leak was found",
}  # fmt: skip


def step_of(error: UserError) -> str:
    """Gives the step whose settings can fix an error."""
    return _STEP_OF_KEY.get(error.key.partition(".")[0], "models")


def step_states(document: Document) -> dict[str, str]:
    """Gives each step's state, as a key of `_STATE_WORDS`."""
    study, table, prepared, evaluation = document.study, document.table, document.prepared, document.evaluation
    states = dict.fromkeys(STEPS, "todo")
    if table:
        states["data"] = _state_of(table.findings)
    if document.labelled:
        states["question"] = "good"
    if prepared:
        states["split"] = _state_of(prepared.plan.findings)
    if study and study.models:
        states["models"] = "good"
    if document.run_state.active:
        states["results"] = "busy"
    elif evaluation:
        states["results"] = "warning"
        if evaluation.verdict and not document.stale:
            states["results"] = "leak" if evaluation.results.leaky else "good"
    if document.holdout:
        states["holdout"] = "good"
    if document.validated and (document.own_holdout or (study and study.holdout.size == "none")):
        states["use"] = "good"
    if document.stage_error:
        states[step_of(document.stage_error)] = "error"
    if study and table:
        from engine.features.questions import is_answered

        # An open question is no fault.
        states["question"] = states["question"] if is_answered(study, table) else "warning"
    return states


def holdup(document: Document, step: str) -> tuple[str, str, str] | None:
    """Gives a title, a sentence and the step to go to, if this step must wait for an earlier one."""
    study, table = document.study, document.table
    if step not in ("question", "split", "models"):
        return None
    if not (study and table):
        if document.stage_error is None:
            return "Reading the data", "", ""
        return "The data needs fixing first", "The Data step says what is wrong, and offers ways to fix it.", "data"
    from engine.features.questions import is_answered

    if step != "question" and not is_answered(study, table):
        return "Answer the question first", "Say what to predict, and when that is known.", "question"
    return None


def _state_of(findings: tuple[Finding, ...]) -> str:
    severities = {finding.severity for finding in findings}
    return "leak" if "leak" in severities else "warning" if "warning" in severities else "good"


class StepList(QListWidget):
    chosen = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._states: dict[str, str] = {}
        self.setObjectName("steps")
        self.setAccessibleName("Steps")
        self.setFixedWidth(132)
        self.setIconSize(QSize(18, 18))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.addItems([f"{at + 1}  {step.capitalize()}" for at, step in enumerate(STEPS)])
        self.currentRowChanged.connect(self._announce)
        document.changed.connect(self._refresh)
        self._refresh()

    def _announce(self, row: int) -> None:
        if row >= 0:
            self.chosen.emit(STEPS[row])

    def _refresh(self) -> None:
        states = step_states(self._document)
        for row, (step, state) in enumerate(states.items()):
            if state != self._states.get(step):
                item = self.item(row)
                item.setIcon(theme.icon(state, _STATE_COLOURS[state]))
                item.setToolTip(plain_tip(_STATE_WORDS[state]))
                item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, _STATE_WORDS[state])
        self._states = states
