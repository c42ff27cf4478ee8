"""Leakage that no single feature shows, found in the predictions of the best model and traced to its features."""

from collections.abc import Iterator

import numpy as np

from engine.audit.inputs import ModelInput, model_inputs
from engine.audit.leakage import Leakage, leak_finding, question_finding
from engine.audit.references import ReferenceSeries
from engine.audit.sample import AuditSample
from engine.core.arrays import Floats, Ints
from engine.core.evidence import bars, scatter
from engine.core.findings import Finding
from engine.features.formula import columns_in
from engine.features.labelled import LabelledData
from engine.results.results import Results
from engine.scoring.scores import Scores

_WORTH_A_LOOK, _TOO_GOOD_FOR_PRICES, _TOO_GOOD = 0.01, 0.15, 0.99
_STRONG_FOR_PRICES = 0.25
"""The partial R² of predictions with a price's moves that is too good, however badly they are scaled."""
_LEAST_TEST_ROWS = 30
_MOST_CANDIDATES, _MOST_NAMED = 100, 5
_KEPT = 0.9
"""The features behind a model keep this share of what all features explain of its predictions."""
_LEAST_PART = 0.3
"""Columns that are not declared known are blamed if they account for this share of the predictions."""
_EXACT, _HIDDEN = 0.9999, 0.7


def prediction_findings(references: ReferenceSeries, results: Results, scores: Scores) -> Iterator[Finding]:
    """Yields a leak or a question for the best fitted model, and for each column of predictions, if it is too good."""
    skills = {name: skill for name in scores.ranked if (skill := scores.skill(name)) > _WORTH_A_LOOK}
    if not skills or len(results.tested.row) < _LEAST_TEST_ROWS:
        return
    labelled, study = references.labelled, references.study
    columns = {item.model: item for item in model_inputs(labelled, study) if item.model}
    for name in skills.keys() & columns.keys():
        if not references.declared.issuperset(columns[name].columns) and (found := _too_good(references, skills, name)):
            yield question_finding(labelled, study, columns[name], found)
    if best := max((name for name in skills if name not in columns), key=skills.__getitem__, default=None):
        yield from _fitted_model(references, results, scores, skills, best)


def _fitted_model(
    references: ReferenceSeries, results: Results, scores: Scores, skills: dict[str, float], name: str
) -> Iterator[Finding]:
    labelled, study = references.labelled, references.study
    read = [set(columns_in(formula)) for formula in labelled.formulas]
    doubtful = np.array([bool(own - references.declared - {references.own_column}) for own in read], bool)
    found = _too_good(references, skills, name)
    if not (found or doubtful.any()):
        return
    predicted, gain, outcome = _by_row(labelled, results, name, scores.best_baseline)
    tested = references.on_rows(~np.isnan(gain))
    if len(tested.sample) < _LEAST_TEST_ROWS or not read:
        return
    fit = _LinearFit(labelled, tested.sample, gain)
    behind = fit.features_behind()
    blamed = [position for position in behind if doubtful[position]]
    if blamed and fit.r_squared(behind) - fit.r_squared([p for p in behind if p not in blamed]) >= fit.least_part:
        signs = [_foretells(tested, predicted), _combination(labelled, tested.sample, outcome, behind), found]
        found = max(filter(None, signs), key=lambda sign: sign.proven, default=None)
        blamed_columns = [column for position in blamed for column in columns_in(labelled.formulas[position])]
    elif any(read[position] & references.declared for position in behind):
        return
    else:
        blamed = [position for position in behind if read[position] == {references.own_column}]
        blamed_columns = [references.own_column]
    if found and blamed:
        features = tuple(labelled.feature_names[position] for position in blamed[:_MOST_NAMED])
        undeclared = [column for column in dict.fromkeys(blamed_columns) if column not in references.declared]
        item = ModelInput(features, blamed[0], tuple(undeclared[: _MOST_NAMED + 1]), jointly=name)
        if found.proven:
            yield leak_finding(labelled, study, item, "", found)
        else:
            yield question_finding(labelled, study, item, found)


def _too_good(references: ReferenceSeries, skills: dict[str, float], name: str) -> Leakage | None:
    if skills[name] > _TOO_GOOD:
        reason = "hardly any error is left"
    elif skills[name] > _TOO_GOOD_FOR_PRICES and references.follows_a_walk:
        reason = "the target moves like a market price, where a few percent is already rare"
    else:
        return None
    return Leakage(f"has a skill of {skills[name]:.1%}: {reason}", bars("", "Skill", skills), proven=False)


def _by_row(labelled: LabelledData, results: Results, name: str, baseline: str) -> tuple[Floats, Floats, Floats]:
    """For each row of the table: the prediction, how far it lies from the baseline's, and the outcome.

    Of several classes, the one whose probability departs most from the baseline's is taken.
    """
    model, other = results.model(name), results.model(baseline)
    predicted, reference, outcome = model.predicted, other.predicted, labelled.labels
    if model.probabilities is not None and other.probabilities is not None:
        code = int(np.nansum(np.square(model.probabilities - other.probabilities), axis=0).argmax())
        predicted, reference = model.probabilities[:, code], other.probabilities[:, code]
        outcome = np.where(np.isnan(outcome), np.nan, outcome == code)
    spread = np.full((2, len(labelled.table)), np.nan)
    spread[:, results.tested.row] = predicted, predicted - reference
    return spread[0], spread[1], outcome


def _foretells(tested: ReferenceSeries, predicted: Floats) -> Leakage | None:
    """The test of a feature's partial correlation with the future, made on the predictions."""
    sample = tested.sample
    for series in tested.series:
        seen = series.partial_correlation(sample.read(predicted, sample.moved(np.array([-1, 0]))))
        if not seen or (seen.strength < 1 and not (series.is_price and seen.r_squared >= _STRONG_FOR_PRICES)):
            continue
        if not series.is_periodic(sample.read(predicted, sample.stretch), seen.r_squared):
            return Leakage(seen.claim, seen.evidence, seen.proven)
    return None


def _combination(labelled: LabelledData, sample: AuditSample, outcome: Floats, behind: list[int]) -> Leakage | None:
    """Whether a few features add up to the label exactly, or give most of it though each alone gives little."""
    if not 2 <= len(behind) <= _MOST_NAMED or (labelled.table.is_series and labelled.present is not None):
        return None
    fit = _LinearFit(labelled, sample, outcome, np.array(behind))
    together, apart = fit.r_squared(behind), sum(fit.r_squared([position]) for position in behind)
    evidence = scatter("Weighted sum of the features", "Label", *fit.fitted_and_actual())
    if together >= _EXACT and not labelled.classes:
        return Leakage("reproduces the label: it is a weighted sum of those features", evidence)
    # A straight line explains at most about two thirds of a class, however well it separates it.
    if together >= _HIDDEN * (0.7 if labelled.classes else 1) and together > 3 * apart:
        claim = f"explains most of the label (R² {together:.0%}), though each feature alone explains little of it"
        return Leakage(claim, evidence, proven=False)
    return None


class _LinearFit:
    """Least squares of one array on the features, at the sample's rows. Features are named by their positions."""

    def __init__(self, labelled: LabelledData, sample: AuditSample, values: Floats, among: Ints | None = None) -> None:
        positions = np.arange(len(labelled.feature_names)) if among is None else among
        self._target = _standardised(sample, values[sample.rows, None])[:, 0]
        features = labelled.features[np.ix_(sample.rows, positions)]
        for column in np.flatnonzero(np.isin(positions, list(labelled.categories))):
            codes = np.nan_to_num(features[:, column] + 1).astype(np.int64)
            features[:, column] = (np.bincount(codes, self._target) / np.maximum(np.bincount(codes), 1))[codes]
        features = _standardised(sample, features)
        closest = np.argsort(-np.abs(self._target @ features), kind="stable")[: min(_MOST_CANDIDATES, len(sample) // 3)]
        self._design, self._positions = features[:, closest], positions[closest].tolist()
        self._gram = self._design.T @ self._design + 1e-9 * np.eye(len(closest))
        self._cross = self._target @ self._design
        self.least_part = _LEAST_PART * self.r_squared(self._positions)

    def r_squared(self, positions: list[int]) -> float:
        chosen = [self._positions.index(position) for position in positions]
        return float(self._cross[chosen] @ np.linalg.solve(self._gram[np.ix_(chosen, chosen)], self._cross[chosen]))

    def features_behind(self) -> list[int]:
        """The fewest features that explain nearly as much as all do, most important first: backward elimination."""
        kept, floor = np.arange(len(self._positions)), _KEPT * self.r_squared(self._positions)
        while True:
            inverse = np.linalg.inv(self._gram[np.ix_(kept, kept)])
            weights = inverse @ self._cross[kept]
            losses = weights**2 / np.diag(inverse)
            if len(kept) == 1 or weights @ self._cross[kept] - losses.min() < floor:
                return [self._positions[column] for column in kept[np.argsort(-losses, kind="stable")]]
            kept = np.delete(kept, losses.argmin())

    def fitted_and_actual(self) -> tuple[Floats, Floats]:
        scale = np.sqrt(len(self._target))
        return scale * self._design @ np.linalg.solve(self._gram, self._cross), scale * self._target


def _standardised(sample: AuditSample, values: Floats) -> Floats:
    """Columns of unit length, centred in each symbol, with unknown values at the mean."""
    centred = np.nan_to_num(values - sample.means(values))
    scaled: Floats = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    return scaled
