import pytest

from tests.building import prepared_of, walks


@pytest.mark.parametrize("test", ["12mo", "12 bars", "5 bars"])
def test_no_fold_is_spent_on_rows_whose_labels_lie_in_the_holdout(test):
    plan = prepared_of(walks(1, 240, "MS"), "12 bars", holdout="15%", split={"folds": 5, "test": test}).plan
    assert plan.folds == len(plan.scored_folds) == 5
