import pandas as pd
import pytest

from engine.run import pool
from main import main
from tests.building import walks

STUDY = """
data = { path = "DATA", time = "time", symbol = "symbol" }
target = { column = "price", kind = "future_return", horizon = "1 bar" }
features = { x = "x" }
trading = { cost_bps = 5 }
models = [{ kind = "ridge" }, { kind = "linear" }]
"""


@pytest.fixture
def foldwise(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "shut_down", lambda: None)
    walks(2, 300).to_csv(tmp_path / "prices.csv", index=False)
    walks(2, 300)[::-1].assign(more=1).to_parquet(tmp_path / "copy.parquet")

    def command(name, *arguments, data="prices.csv", study=STUDY):
        (tmp_path / "study.toml").write_text(study.replace("DATA", data))
        return main([name, str(tmp_path / "study.toml"), "--out", str(tmp_path / "out"), *arguments])

    return command


def test_the_holdout_opens_once(foldwise, tmp_path, capsys):
    def codes():
        return set(pd.read_csv(tmp_path / "out/findings.csv")["code"])

    assert foldwise("holdout", "--pick", "ridge") == 0
    assert "On the holdout, ridge" in capsys.readouterr().out
    final = pd.read_csv(tmp_path / "out/predictions.csv").query("fold == 'final' and model == 'ridge'")
    assert (len(final), set(final["part"])) == (2 * 44, {"holdout"})
    assert foldwise("holdout", "--pick", "Ridge", data="copy.parquet") == 0
    assert "holdout_reused" not in codes()

    assert foldwise("holdout", "--pick", "linear", data="copy.parquet") == 2
    assert "--again" in capsys.readouterr().err
    assert foldwise("holdout", "--pick", "linear", "--again") == 0
    assert "holdout_reused" in codes()
    assert foldwise("run") == 0
    assert "holdout_reused" in codes()


def test_a_mistake_does_not_spend_the_holdout(foldwise, capsys):
    assert foldwise("holdout", "--pick", "rigde") == 2
    assert "Did you mean 'ridge'" in capsys.readouterr().err
    assert foldwise("holdout", "--pick", "ridge", study=STUDY + 'holdout = { size = "none" }') == 2
    assert "no holdout" in capsys.readouterr().err
    assert foldwise("holdout", "--pick", "linear") == 0


def test_the_options_for_a_data_file_are_refused_and_not_ignored(capsys):
    with pytest.raises(SystemExit):
        main(["holdout", "study.toml", "--pick", "ridge", "--out", "out", "--horizon", "5 bars"])
    assert "--horizon" in capsys.readouterr().err
