"""The Split step: how the rows are cut into folds, with the plan redrawn as it changes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QSplitter

from engine.core.findings import Finding
from engine.features.bar_words import finding_in_own_words, in_own_words
from engine.features.questions import QUESTION_WORDS, question_of
from engine.run.series_facts import series_names
from engine.splits.describe import describe_plan, describe_skips
from engine.splits.plan import Role
from engine.splits.prepared import PreparedStudy
from gui.charts.timeline.panel import TimelinePanel
from gui.core.selection import Selection
from gui.core.tasks import Task
from gui.forms.form import SettingsForm
from gui.pages.split.details import Details
from gui.pages.split.dragging import Dragging
from gui.pages.split.holdout import HoldoutControl
from gui.pages.split.periods import KEY, PeriodList
from gui.pages.split.strategy import StrategyPicker
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.frame import PageFrame
from gui.widgets.notices import Notice, Notices
from gui.widgets.text import Label

_LABELS = {
    "shared": "On the same dates",
    "per_symbol": "Each separately",
    "skip_fold": "Skip that fold",
    "drop_symbol": "Drop the series",
    "before": "Earlier rows only",
    "all_other": "All other rows",
    ("train", None): "Expanding",
}
_PURGE = " Purged rows are left out, since their outcome is known only later, in a test or the holdout."


class SplitPage(PageFrame):
    def __init__(self, document: Document) -> None:
        super().__init__("Split")
        self._document = document
        self._strategy_drawn, self._naming = "", Task(self)
        self._names: dict[tuple[str, ...], tuple[str, ...]] = {}
        """The readable names of the series last drawn, by their codes, so that they stay while the plan changes."""

    def assemble(self) -> Iterator[None]:
        document = self._document
        self.picker = StrategyPicker(document)
        yield
        self.periods = PeriodList(document)
        self.form = SettingsForm(document, "split", labels=_LABELS, at_once=False)
        yield from self.form.assemble()
        self.seed = SettingsForm(document, "", only=["seed"])
        self.holdout = HoldoutControl(document)
        for widget in (self.picker, self.periods, self.form, self.seed, Label("Holdout", "heading"), self.holdout):
            yield
            self.settings.addWidget(widget)

        yield
        self.sentence = Label()
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.notices = Notices(document.apply, most=2)
        # Its own selection: looking at a region here should not narrow the results to it.
        self._selection = selection = Selection(self)
        self.panel = TimelinePanel(selection)
        yield
        self.details = Details(selection)
        self.skipped = button("", self._list_skipped, "link", "warning")
        self._hint = Label(kind="muted")
        footer = QHBoxLayout()
        footer.addWidget(self._hint, 1)
        footer.addWidget(self.skipped)
        yield
        self._splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._splitter.addWidget(self.panel)
        self._splitter.addWidget(self.details)
        self._splitter.setSizes([500, 300])
        self.effect.addWidget(self.sentence)
        self.effect.addWidget(self.notices)
        self.effect.addWidget(self._splitter, 1)
        self.effect.addLayout(footer)

        yield
        Dragging(document, self.panel.timeline)
        self.panel.region_clicked.connect(self._list_rows)
        self.details.closed.connect(partial(self.panel.timeline.outline, None))
        document.study_changed.connect(self._show_what_applies)
        document.table_changed.connect(self._forget_plan)
        document.labelled_changed.connect(self._show_what_applies)
        document.prepared_changed.connect(self._show_plan)
        document.error_changed.connect(self._show_notices)
        self._show_what_applies()
        self._show_plan()

    def _show_what_applies(self) -> None:
        study = self._document.study
        self.periods.setVisible(study is not None and study.split.strategy == "periods")
        if (stratify := self.form.rows.get("stratify")) and (labelled := self._document.labelled):
            stratify.setVisible(bool(labelled.classes or self._document.error_under("split.stratify")))
        self.seed.setVisible(study is not None and study.split.shuffles(timed=study.data.time is not None))

    def _draw(self, prepared: PreparedStudy, names: tuple[str, ...]) -> None:
        self._names = {prepared.table.symbols: names}
        self.panel.set_plan(prepared.plan, prepared.labelled, titles=names)

    def _name(self, prepared: PreparedStudy, names: tuple[str, ...]) -> None:
        now = self._document.prepared
        if now and now.plan is prepared.plan and names != self._names[prepared.table.symbols]:
            self._draw(prepared, names)

    def _forget_plan(self) -> None:
        self._naming.cancel()
        self.panel.set_plan(None)
        self._selection.set(symbol=None, fold=None)

    def _show_plan(self) -> None:
        prepared, word = self._document.prepared, self._document.bar_word
        self.sentence.setText(in_own_words(describe_plan(prepared.study, prepared.plan), word) if prepared else "")
        self.sentence.setVisible(prepared is not None)
        self.panel.timeline.veil("" if prepared else "These settings give no plan. This is the last one that worked.")
        if prepared is None:
            self.details.dismiss()
            if self._document.labelled is None:
                self.panel.set_plan(None)
        elif prepared.plan is not self.panel.plan:
            self._draw(prepared, self._names.get(prepared.table.symbols, ()))
            self._naming.start(lambda _: series_names(prepared.table, prepared.visible), partial(self._name, prepared))
            if prepared.study.split.strategy != self._strategy_drawn:
                self._strategy_drawn = prepared.study.split.strategy
                self._selection.set(fold=None)
                self.panel.timeline.reset_view()
            if self.details.lists_skipped and self._skipped_symbols:
                self._list_skipped()
            else:
                self.details.dismiss()
        if prepared:
            words = QUESTION_WORDS[question_of(prepared.study)]
            self.panel.call_series(words.series, words.series_plural)
            purges = (prepared.plan.regions.role == Role.PURGED).any()
            self._hint.setText(f"Click a bar to see its rows.{_PURGE * bool(purges)}")
            self.skipped.setText(describe_skips(prepared.study, prepared.plan))
        self.skipped.setVisible(bool(self._skipped_symbols))
        self._hint.setVisible(prepared is not None)
        self._show_notices()

    @property
    def _findings(self) -> tuple[Finding, ...]:
        return self._document.prepared.plan.findings if self._document.prepared else ()

    @property
    def _skipped_symbols(self) -> list[Finding]:
        return [finding for finding in self._findings if finding.symbol]

    def _show_notices(self) -> None:
        document = self._document
        beside_a_control = self.form.shows_error() or document.error_under("holdout", "split.strategy", "seed", KEY)
        shows_error = not beside_a_control and (document.prepared is None or document.error_under("split"))
        findings = [
            replace(finding, message=f"Leaky. {finding.message}") if finding.severity == "leak" else finding
            for finding in self._findings
            if not finding.symbol
        ]
        findings = [finding_in_own_words(finding, document.bar_word) for finding in findings]
        self.notices.show_all(findings, document.error if shows_error else None)
        for notice in self.scroll_area.findChildren(Notice) if beside_a_control else ():
            self.reveal(notice)

    def _list_skipped(self) -> None:
        self.panel.timeline.outline(None)
        self.details.show_skipped(self._skipped_symbols)

    def _list_rows(self, region: int | None) -> None:
        if region is not None and (prepared := self._document.prepared):
            self.panel.timeline.outline(region)
            self.details.show_region(prepared, region)
