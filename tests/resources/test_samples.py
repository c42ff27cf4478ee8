import numpy as np
import pytest

from engine.core.progress import Progress
from engine.features.questions import QUESTION_WORDS, question_of
from engine.workflow.pipeline import evaluate, prepare
from resources.samples import BY_QUESTION, DATA_SETS, LESSONS
from resources.simulated import SIGNAL_COINS, coin_panel


@pytest.mark.parametrize("sample", LESSONS + DATA_SETS, ids=lambda sample: sample.name)
def test_every_sample_is_ready_to_run(sample):
    prepared = prepare(sample.study(Progress()))
    assert len(prepared.plan.scored_folds) >= 5
    assert prepared.study.models
    assert sample in (*BY_QUESTION[QUESTION_WORDS[question_of(prepared.study)].title], *LESSONS)


@pytest.mark.parametrize(
    ("lesson", "verdicts"), [(0, {"beats_baseline"}), (1, {"no_evidence", "worse_than_baseline"}), (2, {"leaky"})]
)
def test_each_lesson_teaches_what_it_promises(lesson, verdicts):
    study = LESSONS[lesson].study(Progress())
    assert evaluate(prepare(study.changed({"models": study.models[:1]}))).verdict.verdict in verdicts


def test_only_the_first_coins_have_a_signal():
    panel = coin_panel()
    assert len(panel) == 96 * 1470
    returns = np.log(panel.pivot(index="time", columns="symbol", values="close")).diff()
    busy = np.log(panel.pivot(index="time", columns="symbol", values="volume")).shift()
    assert list(returns.corrwith(busy).abs() > 0.2) == [coin < SIGNAL_COINS for coin in range(96)]
