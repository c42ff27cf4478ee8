"""How regions look. Each role has its own height or hatching, so that colour never carries the meaning alone."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetrics, QPainter

from engine.core.arrays import Floats
from engine.core.number_text import share_text
from engine.scoring.gains import goodness, reach
from engine.splits.plan import NO_FOLD, Plan, Role, Skip
from gui.charts.legend import Key
from gui.charts.timeline.bars import Bars
from gui.charts.timeline.frame import Frame, fill_boxes
from gui.charts.timeline.lanes import ROLE_NAMES, Lanes, cells_of, is_left_out
from gui.core.theme import Colours

_TRAIN_HEIGHT = 0.6
_NARROWEST_WITH_A_SCORE = 44
_LOWEST_WITH_A_LABEL = 12
_FADED = 0.28
_SCORE_STEPS = 4
_HATCHES = {
    Role.PURGED: Qt.BrushStyle.Dense4Pattern,
    Role.EMBARGO: Qt.BrushStyle.FDiagPattern,
    Role.HOLDOUT: Qt.BrushStyle.BDiagPattern,
}
_ON_ONE_LINE = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine


@dataclass(frozen=True, eq=False)
class CellScores:
    """The gain over the baseline in each of a plan's cells, to colour its tests by. NaN where there is none."""

    name: str
    gains: Floats

    @cached_property
    def strongest(self) -> float:
        """The gain that gets the strongest colour, as in the tables."""
        return reach(self.gains)

    @cached_property
    def steps(self) -> Floats:
        """Whole numbers from -_SCORE_STEPS (worst) to _SCORE_STEPS (best)."""
        shades = goodness(self.gains, self.strongest)
        steps: Floats = np.sign(shades) * np.ceil(np.abs(shades) * _SCORE_STEPS)
        return steps


def gain_text(gain: float) -> str:
    return "+" * bool(gain > 0) + share_text(gain)


class RegionPainter:
    def __init__(self, colours: Colours, scores: CellScores | None, pale: bool) -> None:
        """With `pale`, the training rows and the holdout stand back, so that scores are seen first."""
        self._colours, self._scores, self._pale = colours, scores, pale

    def keys(self, plan: Plan, has_staircase: bool = False) -> list[Key]:
        """Gives the legend. Where scores colour the tests, only a staircase still has them in their own colour."""
        roles = [role for role in Role if (plan.regions.role == role).any()]
        keys = [self._role_key(role) for role in roles if role != Role.TEST or has_staircase or not self._scores]
        if scores := self._scores:
            worst, best = gain_text(-scores.strongest), gain_text(scores.strongest)
            keys.append(Key(scores.name, self._colours.surface))
            keys.append(self._score_key(-_SCORE_STEPS, f"{worst} or worse"))
            keys.append(self._score_key(_SCORE_STEPS, f"{best} or better"))
            if np.isnan(scores.gains[plan.skip == Skip.NONE]).any():
                keys.append(self._score_key(np.nan, "No score"))
        if is_left_out(plan, plan.skip).any():
            keys.append(self._skipped_key)
        return keys

    def _role_key(self, role: Role) -> Key:
        if role == Role.HISTORY:
            return Key(
                ROLE_NAMES[role],
                self._colours.grid,
                "bar",
                QBrush(QColor(self._colours.baseline), Qt.BrushStyle.HorPattern),
            )
        colour = QColor(self._colours.roles[role])
        if role in (Role.TRAIN, Role.HOLDOUT) and self._pale:
            colour = self._colours.tint(self._colours.roles[role], 0.45)
        ink = _ink(colour)
        ink.setAlphaF(0.8 if role == Role.EMBARGO else 0.3)
        hatch = QBrush(ink, _HATCHES[role]) if role in _HATCHES else None
        return Key(ROLE_NAMES[role], colour, "bar" if role == Role.TRAIN else "box", hatch)

    def _score_key(self, step: float, label: str = "") -> Key:
        colours = self._colours
        if np.isnan(step):
            return Key(label, colours.grid, hatch=QBrush(QColor(colours.baseline), Qt.BrushStyle.Dense6Pattern))
        end = colours.good if step > 0 else colours.bad if step < 0 else colours.baseline
        return Key(label, colours.tint(end, 0.15 + 0.85 * abs(step) / _SCORE_STEPS))

    @property
    def _skipped_key(self) -> Key:
        hatch = QBrush(QColor(self._colours.baseline), Qt.BrushStyle.DiagCrossPattern)
        return Key("Skipped", self._colours.grid, hatch=hatch)

    def paint(self, painter: QPainter, frame: Frame, lanes: Lanes, bars: Bars) -> None:
        train, test = bars.role == Role.TRAIN, bars.role == Role.TEST
        faded = Key("", self._colours.tint(self._colours.roles[Role.TRAIN], _FADED), "bar")
        _fill(painter, frame, bars[bars.skipped & ~test].merged(), faded)
        _fill(painter, frame, bars[(bars.role == Role.HISTORY) & ~bars.skipped].merged(), self._role_key(Role.HISTORY))
        trains = bars[train & ~bars.skipped].merged()
        _fill(painter, frame, trains, self._role_key(Role.TRAIN))
        _fill(painter, frame, bars[bars.skipped & test], self._skipped_key)
        guards = {role: bars[(bars.role == role) & ~bars.skipped].merged() for role in (Role.EMBARGO, Role.PURGED)}
        for role, guard in guards.items():
            _fill(painter, frame, guard, self._role_key(role))
        tests = bars[test & ~bars.skipped]
        ground = tests.merged()
        # A hairline parts tests that touch.
        tests.right[tests.right - tests.left > 5] -= 1
        if self._scores:
            # Other folds' rows lie under the tests, and would show as stripes around the lower boxes.
            _fill(painter, frame, ground, Key("", self._colours.surface))
            steps = self._scores.steps[cells_of(lanes.plan, tests.region)]
            for step in np.unique(steps):
                alike = np.isnan(steps) if np.isnan(step) else steps == step
                # Where there is no room for the signed number, a loss is told from a gain by its lower box.
                low = (tests.right - tests.left < _NARROWEST_WITH_A_SCORE) & (step < 0)
                _fill(painter, frame, tests[alike & ~low], self._score_key(step))
                _fill(painter, frame, tests[alike & low], replace(self._score_key(step), shape="bar"))
        else:
            _fill(painter, frame, tests, self._role_key(Role.TEST))
        _fill(painter, frame, bars[bars.role == Role.HOLDOUT], self._role_key(Role.HOLDOUT))
        if frame.bar_height < _LOWEST_WITH_A_LABEL:
            return
        self._label_tests(painter, frame, lanes, tests)
        self._label_skips(painter, frame, lanes)

    def _label_tests(self, painter: QPainter, frame: Frame, lanes: Lanes, tests: Bars) -> None:
        """Writes each test's score or, where folds share a lane, its fold's number."""
        if not len(tests) or not (self._scores or lanes.folds[0] == NO_FOLD):
            return
        metrics, height = QFontMetrics(painter.font()), frame.bar_height
        # Only what no later test covers is labelled.
        hidden_from = np.r_[np.where(np.diff(tests.lane) == 0, tests.left[1:], np.inf), np.inf]
        right = np.minimum(np.minimum(tests.right, hidden_from), frame.area.right())
        left, cells = np.maximum(tests.left, frame.area.left()), cells_of(lanes.plan, tests.region)
        wide = right - left >= 14
        cells, scores = cells[wide], self._scores
        if scores:
            texts = ["" if np.isnan(score) else gain_text(score) for score in scores.gains[cells].tolist()]
            fill = cache(lambda step: QColor(self._score_key(step).colour))
            fills = [fill(step) for step in np.nan_to_num(scores.steps[cells]).tolist()]
        else:
            texts = [str(fold + 1) for fold in (cells % lanes.plan.folds).tolist()]
            fills = [QColor(self._colours.roles[Role.TEST])] * len(texts)
        places = np.column_stack([left, right, frame.bar_top(tests.lane)])[wide].tolist()
        for text, colour, (start, stop, top) in zip(texts, fills, places, strict=True):
            width = metrics.horizontalAdvance(text) + 4
            if text and width + 3 <= stop - start:
                box = QRectF((start + stop - width) / 2, top, width, height)
                painter.fillRect(box, colour)
                painter.setPen(_ink(colour))
                painter.drawText(box, _ON_ONE_LINE, text)

    def _label_skips(self, painter: QPainter, frame: Frame, lanes: Lanes) -> None:
        metrics = QFontMetrics(painter.font())
        for lane in frame.lanes_in_view(len(lanes)):
            if reason := lanes.skip_reason(lane):
                text = f"Skipped: {reason}"
                box = QRectF(frame.area.left() + 6, frame.middle(lane) - 7, metrics.horizontalAdvance(text) + 8, 14)
                painter.fillRect(box, QColor(self._colours.surface))
                painter.setPen(QColor(self._colours.muted))
                painter.drawText(box, _ON_ONE_LINE | Qt.TextFlag.TextDontClip, text)


def _fill(painter: QPainter, frame: Frame, bars: Bars, look: Key) -> None:
    height = round(frame.bar_height * (_TRAIN_HEIGHT if look.shape == "bar" and not frame.is_dense else 1))
    top = frame.bar_top(bars.lane) + (frame.bar_height - height) // 2
    for brush in filter(None, (QBrush(QColor(look.colour)), None if frame.is_dense else look.hatch)):
        fill_boxes(painter, brush, bars.left, top, bars.right - bars.left, height)


def _ink(background: QColor) -> QColor:
    """What can be read on this colour."""
    light = 0.299 * background.redF() + 0.587 * background.greenF() + 0.114 * background.blueF() > 0.52
    return QColor("#1b2230" if light else "#ffffff")
