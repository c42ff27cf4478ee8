import numpy as np
import pandas as pd
import pytest

from engine.scoring.ranking import CrossSections, rank_ics
from engine.scoring.scores import score
from tests.building import prepared_of, run
from tests.engine.scoring.test_verdict import signalled


@pytest.mark.parametrize("kind", ["future_return", "future_value"])
def test_ic_and_quantile_returns_equal_those_of_pandas(kind):
    frame = signalled(12, 150).drop(index=[*range(140, 260), 700])
    prepared = prepared_of(frame, kind=kind, features={"x": "x", "price": "price"})
    scores = score(run(prepared))
    tested, predicted = scores.results.tested, scores.results.model("ridge").predicted
    present = tested.reference_value if kind == "future_value" else 1
    rows = pd.DataFrame({"time": tested.time, "f": predicted / present, "y": tested.actual / present}).dropna()
    by_time = rows.groupby("time")
    ic = by_time.apply(lambda own: own["f"].corr(own["y"], method="spearman"))
    rows["quantile"] = by_time["f"].transform(lambda own: pd.qcut(own.rank(), 5, labels=False))
    rows["y"] -= by_time["y"].transform("mean")
    ranking = CrossSections(scores).of_model("ridge")
    assert ranking.ic == pytest.approx(ic.to_numpy())
    assert ranking.by_quantile == pytest.approx(rows.pivot_table("y", "time", "quantile").to_numpy())
    assert rank_ics(scores, ["ridge", "no_change"]) == pytest.approx([ic.mean(), np.nan], nan_ok=True)
    own = CrossSections(scores).of_feature(prepared.labelled.features[:, 0])
    assert 0.3 < own.mean(own.ic).low < own.mean(own.ic).high < 0.55


def test_a_row_that_several_folds_test_is_ranked_once():
    scores = score(run(prepared_of(signalled(5, 120), split={"strategy": "combinatorial", "groups": 4})))
    ranking = CrossSections(scores).of_model("ridge")
    # Spearman's correlation of five untied pairs is a whole number of tenths.
    assert len(ranking.time) == 119 and ranking.ic * 10 == pytest.approx(np.round(ranking.ic * 10))


def test_tied_symbols_share_their_places_so_the_spread_is_the_top_mean_less_the_bottom_mean():
    prepared = prepared_of(signalled(10, 150))
    scores = score(run(prepared))
    tested, signs = scores.results.tested, np.sign(prepared.labelled.features[:, 0])
    ranking = CrossSections(scores).of_feature(signs)
    rows = pd.DataFrame({"time": tested.time, "f": signs[tested.row], "y": tested.actual})
    rows["y"] = rows.groupby(["time", "f"])["y"].transform("mean") - rows.groupby("time")["y"].transform("mean")
    expected = rows.sort_values(["time", "f"])["y"].to_numpy().reshape(-1, 5, 2).mean(axis=2)
    ranked = ~np.isnan(ranking.ic)
    assert ranking.by_quantile[ranked] == pytest.approx(expected[ranked])
