"""The Holdout page: name a pick, confirm, and see it tested once."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from engine.ledger.openings import HoldoutStatus
from engine.scoring.evaluation import Evaluation
from engine.scoring.holdout import HoldoutSummary, holdout_summary
from engine.scoring.picks import suggested_pick
from engine.scoring.verdict_words import TITLES, skill_text
from engine.splits.describe import describe_holdout
from engine.study.titles import model_title, model_words
from engine.workflow.holdout import next_look, open_holdout
from engine.workflow.seal import status_of
from gui.core.tasks import Task
from gui.forms.form import FormRow
from gui.pages.holdout.opened import OpenedView
from gui.pages.holdout.trading import HoldoutTrading, holdout_trading
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.dialogs import CANCEL, ask
from gui.widgets.editors import ChoiceEditor
from gui.widgets.empty import EmptyState
from gui.widgets.frame import Card, PageFrame
from gui.widgets.notices import Notices
from gui.widgets.progress import TaskBar
from gui.widgets.text import Label

_WHY = (
    "The best of several models always looks better than it is, because it was chosen for its luck as well. The "
    "holdout undoes that: name your pick first, then test it once on rows that played no part in choosing it."
)


class HoldoutPage(PageFrame):
    def __init__(self, document: Document) -> None:
        super().__init__("Holdout", "One final test, on rows that were kept back.")
        self._document = document
        self._status: HoldoutStatus | None = None
        self._summarised: tuple[object, ...] = ()
        self._picked_for: object = None
        self._asking, self._summarising, self.opening = Task(self), Task(self), Task(self)

    def assemble(self) -> Iterator[None]:
        document = self._document
        self.state, self._extent, self._expected = Label(kind="heading"), Label(), Label(kind="muted")
        self.notices, self.pick = Notices(document.apply), ChoiceEditor()
        self.pick.setObjectName("holdout.pick")
        self.open_button = button("", self._open, "primary", "unlock")
        self._next = button("Next: Use", partial(document.go_to, "use"), "primary")
        yield
        self.empty, self.opened, self._stack = EmptyState(icon="lock"), OpenedView(), QStackedWidget()
        yield
        self._lay_out()
        self.pick.edited.connect(self._show_choice)
        self.opening.changed.connect(self._show_choice)
        # An opening that is stopped or fails has been recorded all the same.
        self.opening.stopped.connect(document.holdout_changed)
        self.opening.failed.connect(lambda _: document.holdout_changed.emit())
        document.opened.connect(self._forget)
        results = document.evaluation_changed, document.holdout_changed, document.run_changed
        for signal in (document.prepared_changed, *results):
            signal.connect(self._refresh)

    def _lay_out(self) -> None:
        self._card = Card()
        self._card.body.addWidget(self.state)
        self._card.body.addWidget(self._extent)
        self._pick_row = FormRow("Your pick", self.pick)
        for widget in (self._card, self.notices, self._pick_row, self._expected, self.open_button, self._next):
            self.settings.addWidget(widget)
        self.settings.addWidget(TaskBar(self.opening))
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self.opened)
        self.effect.addWidget(self._stack, 1)
        self.effect.addWidget(TaskBar(self._summarising))

    def _forget(self) -> None:
        for task in (self.opening, self._summarising):
            task.cancel()
        self._summarised, self._picked_for = (), None
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        document = self._document
        prepared, evaluation, holdout = document.prepared, document.evaluation, document.own_holdout
        self._status = None
        extent = describe_holdout(prepared.plan) if prepared else ""
        self._extent.setText(
            extent + " Those that came after the opening are scored in Use." * bool(holdout and holdout.live)
        )
        self._card.setVisible(bool(extent))
        if prepared:
            self._asking.start(partial(status_of, prepared), self._show_standing)
        else:
            self._asking.cancel()
            self.notices.show_all()
        if not (evaluation and holdout):
            self._summarised = ()
            self._summarising.cancel()
            self._stack.setCurrentWidget(self.empty)
        elif self._summarised != (evaluation, holdout):
            self._summarised = evaluation, holdout
            self._summarising.start(
                lambda _: (holdout_summary(evaluation, holdout), holdout_trading(evaluation.results, holdout)),
                self._show_summary,
                "Scoring",
            )
        self._show_choice()

    def _show_standing(self, known: HoldoutStatus) -> None:
        self._status = known
        self.state.setText(known.title.removeprefix("Holdout: ").capitalize())
        self.notices.show_all(known.findings)
        self._show_choice()

    def _show_summary(self, shown: tuple[HoldoutSummary, HoldoutTrading | None]) -> None:
        self.opened.show_summary(*shown)
        self._stack.setCurrentWidget(self.opened)

    def _show_choice(self) -> None:
        ready, holdout = self._document.validated, self._document.own_holdout
        choosing = bool(ready and describe_holdout(ready[0].plan))
        if choosing and ready:
            self._offer_picks(ready[1])
        on_show = bool(holdout and holdout.info.pick == self.pick.value())
        self._pick_row.setVisible(choosing)
        self._next.setVisible(choosing and on_show)
        for widget in (self._expected, self.open_button):
            widget.setVisible(choosing and not on_show)
        self._explain()

    def _offer_picks(self, evaluation: Evaluation) -> None:
        known, holdout, scores, verdict = (
            self._status,
            self._document.own_holdout,
            evaluation.scores,
            evaluation.verdict,
        )
        assert verdict
        if known and self._picked_for is not scores:
            self._picked_for = scores
            models = [(name, model_title(name)) for name in verdict.models if name in scores.ranked]
            offered = [name for name in scores.baselines if name in (*scores.shown.names, *known.free_picks)]
            self.pick.set_choices([*models, *((name, f"{model_title(name)} (baseline)") for name in offered)])
            self.pick.set_value(holdout.info.pick if holdout else (*known.free_picks, suggested_pick(evaluation))[0])
        if model := verdict.models.get(self.pick.value()):
            self._expected.setText(f"In validation: {TITLES[model.verdict].lower()}, skill {skill_text(model)}.")
        elif self.pick.value() in scores.baselines:
            self._expected.setText(f"The best baseline in validation was {model_words(verdict.baseline)}.")
        if known:
            look = next_look(known, evaluation, self.pick.value())
            self.open_button.setText(look.action + "…" * bool(look.warning))
        self.open_button.setEnabled(known is not None and not self.opening.busy)
        self.pick.setEnabled(not self.opening.busy)

    def _explain(self) -> None:
        document, known = self._document, self._status
        if document.prepared and not describe_holdout(document.prepared.plan):
            text = "No rows are kept back, so there is no final test. A holdout is set with the split."
            self.empty.say("This study has no holdout", text, "Go to Split", partial(document.go_to, "split"))
        elif document.run_state.active:
            self.empty.say("Validation is running", _WHY)
        elif not self._document.validated:
            self.empty.say("Run the study first", _WHY, "Run", document.run)
        elif known and known.state == "opened":
            self.empty.say("This holdout has been opened", known.detail)
        elif known:
            self.empty.say("Name your pick, then open it once", _WHY)

    def _open(self) -> None:
        ready, known, pick = self._document.validated, self._status, self.pick.value()
        if not (ready and known):
            return
        if self._document.untrusted:
            self._document.consent_needed.emit()
            return
        look = next_look(known, ready[1], pick)
        question = f"{look.action}, with {model_words(pick)} as your pick?"
        if not look.warning or ask(self, question, look.warning, [look.action], CANCEL) != CANCEL:
            work = partial(
                open_holdout, *ready, pick, look.again, self._document.run_options(), study_name=self._document.name
            )
            self.opening.start(work, self._document.set_holdout, "Opening")
