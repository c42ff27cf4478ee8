import re

import pytest

from engine.core.findings import UserError
from engine.core.lengths import Length, Span
from engine.study.toml import load_study, save_study, study_from_text

SMALLEST = """
[data]
path = "prices.csv"
time = "date"

[target]
column = "close"
horizon = "1 bar"
"""


def test_every_example_survives_saving_elsewhere(shared, tmp_path):
    for path in (shared / "studies").glob("*.toml"):
        study = load_study(path)
        save_study(study, tmp_path / path.name)
        assert load_study(tmp_path / path.name) == study


def test_the_default_split_follows_the_data():
    assert study_from_text(SMALLEST).split.strategy == "walk_forward"
    assert study_from_text(SMALLEST.replace('time = "date"', "")).split.strategy == "kfold"


def test_a_study_saved_by_windows_opens(tmp_path):
    (tmp_path / "study.toml").write_text(SMALLEST, encoding="utf-8-sig", newline="\r\n")
    assert load_study(tmp_path / "study.toml").data.path == str(tmp_path / "prices.csv")


@pytest.mark.parametrize(
    ("addition", "words"),
    [
        ("[split]\nfold = 3", "Unknown key `split.fold`. Did you mean `folds`?"),
        ("[split]\nstrategy = 'blocks'\ntest = '5d'", "`split.test`. It belongs to the strategy `walk_forward`"),
        ("[models]\nkind = 'ridge'", "[[models]]"),
        ("[split]\nstrategy = 'loo'", "`split.strategy`: 'loo' is not one of walk_forward, blocks"),
        ("[split]\ntest = 30", "`split.test`: 30 is not a length with its unit"),
        ("[split]\ntest = '120%'", "below 100%"),
        ("[holdout]\nsize = 0.15", "`holdout.size`"),
        ("[[models]]\nkind = 'gpt'", "`models[1].kind`: 'gpt' is not one of linear, ridge"),
        ("[[models]]\nkind = 'ridge'\n[[models]]\nkind = 'ridge'", "2 models are called 'ridge'"),
        ('[report]\nnotes = "C:\\Users"', "write / for each backslash"),
        ("[split", "line 9"),
    ],
)
def test_a_bad_key_or_value_is_named(addition, words):
    with pytest.raises(UserError, match=re.escape(words)):
        study_from_text(SMALLEST + addition + "\n")


def test_a_newer_format_is_refused():
    with pytest.raises(UserError, match="newer Foldwise"):
        study_from_text("format = 2\nnovelty = 1\n" + SMALLEST)


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("15min", Span(micros=900 * 10**6)),
        ("1 bar", Span(bars=1)),
        ("2 Years", Span(months=24)),
        ("1.5h", Span(micros=5400 * 10**6)),
    ],
)
def test_lengths(text, span):
    assert Length.parse(text).span == span


@pytest.mark.parametrize("text", ["5", "5m", "-1d", "1.5 bars", "10%", "99999y"])
def test_what_is_not_a_length(text):
    with pytest.raises(ValueError, match=re.escape(text)):
        Length.parse(text)
