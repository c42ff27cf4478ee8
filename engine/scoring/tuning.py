"""What tuning chose in each fit, how stable that was, and the validation curve."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, Ints, ratio
from engine.core.findings import counted
from engine.results.results import ModelResult, Results, Status
from engine.scoring.curves import chosen_cells

_STABLE, _FAIRLY_STABLE = 0.8, 0.5
_FLAT = 0.01


def value_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value).replace("None", "none")


@dataclass(frozen=True, eq=False)
class ValidationCurve:
    """For each value of one parameter, with the other parameters at their best for it."""

    values: list[str]
    excess: Floats
    """The inner loss above each fit's least, as a share of that least: the mean over fits."""
    chosen: Floats
    """The share of fits that chose it."""


@dataclass(frozen=True, eq=False)
class TuningChoices:
    """One line for each fit of a tuned model. A pooled model has one fit for each fold."""

    results: Results
    model: ModelResult
    cells: Ints
    losses: Floats
    """Fits × candidates."""
    pooled: bool

    @staticmethod
    def of(results: Results, name: str, symbol: int | None = None) -> "TuningChoices":
        model = results.model(name)
        assert model.tuning_loss is not None
        pooled = any(own.name == name and own.scope == "pooled" for own in results.study.models)
        cells = np.flatnonzero(chosen_cells(results, symbol) & (model.status == Status.OK))
        if pooled:
            cells = cells[np.unique(results.fold_of_cell[cells], return_index=True)[1]]
        return TuningChoices(results, model, cells, model.tuning_loss[cells], pooled)

    @property
    def parameters(self) -> list[str]:
        return list(self.model.candidates[0])

    @cached_property
    def chosen(self) -> Ints:
        """By fit: a position in the model's candidates."""
        return np.asarray(np.nanargmin(self.losses, axis=1))

    def table(self) -> pd.DataFrame:
        """Symbol (unless one fit serves all), fold from 1, a `chosen.` column for each parameter, and inner loss."""
        plan, columns = self.results.plan, {}
        if len(plan.symbols) > 1 and not self.pooled:
            columns["symbol"] = np.array(plan.symbols, dtype=object)[self.cells // plan.folds]
        columns["fold"] = self.cells % plan.folds + 1
        for parameter in self.parameters:
            values = self._values(parameter)
            tried = np.array(values if _are_numbers(values) else [value_text(value) for value in values])
            columns[f"chosen.{parameter}"] = tried[self.chosen]
        return pd.DataFrame(columns).assign(inner_loss=np.fmin.reduce(self.losses, axis=1))

    def curve(self, parameter: str) -> ValidationCurve:
        values = self._values(parameter)
        texts = np.array([value_text(value) for value in values])
        order = texts[np.argsort(np.array(values), kind="stable")] if _are_numbers(values) else texts
        distinct = list(dict.fromkeys(order.tolist()))
        best = np.array([np.fmin.reduce(self.losses[:, texts == text], axis=1) for text in distinct])
        excess = ratio(best, np.fmin.reduce(best, axis=0)) - 1
        chosen = np.array([(texts[self.chosen] == text).sum() for text in distinct], dtype=np.float64)
        return ValidationCurve(
            distinct,
            ratio(np.nansum(excess, axis=1), np.isfinite(excess).sum(axis=1)),
            chosen / max(len(self.cells), 1),
        )

    def title(self, parameter: str) -> str:
        """Returns the hyperparameter's title on the Models page, or its own name if it has none."""
        (settings,) = (own for own in self.results.study.models if own.name == self.model.name)
        return next((each.title for each in settings.traits.params if each.name == parameter), parameter)

    def in_words(self) -> str:
        if not len(self.cells):
            return "No fit has made a choice."
        counts = np.bincount(self.chosen)
        favourite, share = self.model.candidates[int(counts.argmax())], counts.max() / len(self.cells)
        setting = ", ".join(f"{self.title(name)} = {value_text(value)}" for name, value in favourite.items())
        sentences = [f"{counts.max():,} of {counted(len(self.cells), 'fit')} chose {setting}."]
        if len(self.cells) > 1:
            stability = "stable" if share >= _STABLE else "fairly stable" if share > _FAIRLY_STABLE else "unstable"
            sentences.append(f"The choice is {stability}.")
        for parameter in self.parameters:
            curve = self.curve(parameter)
            if len(curve.values) > 1 and np.fmax.reduce(curve.excess) < _FLAT:
                sentences.append(
                    f"{self.title(parameter)} hardly matters: every value is within {_FLAT:.0%} of the best."
                )
            elif len(curve.values) > 2 and _are_numbers(self._values(parameter)):
                sentences += [
                    f"Most chose the {end} {self.title(parameter)} on offer, so a better value may lie beyond it."
                    for end, at in (("smallest", 0), ("largest", -1))
                    if curve.chosen[at] > 0.5
                ]
        return " ".join(sentences)

    def _values(self, parameter: str) -> list[object]:
        return [candidate[parameter] for candidate in self.model.candidates]


def _are_numbers(values: list[object]) -> bool:
    return all(type(value) in (int, float) for value in values)
