"""The manual's examples run, its links lead somewhere, and it names every key."""

import re
import shlex
import tomllib
from pathlib import Path

import numpy as np
import pytest
from pydantic import BaseModel

from engine.study.catalogue import KINDS
from engine.study.strategies import STRATEGIES
from engine.study.strategies.axis import SplitAxis
from engine.study.study import Study
from main import main
from resources.simulated import coin_panel

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / page], re.DOTALL)


def test_the_example_study_and_its_commands_run(tmp_path, monkeypatch, qapp):
    monkeypatch.chdir(tmp_path)
    coin_panel(coins=3, hours=500, signal_coins=1).to_csv("prices.csv", index=False)
    Path("study.toml").write_text(blocks("docs/study-file.md", "toml")[0])
    for command in blocks("docs/study-file.md", "sh")[0].splitlines():
        assert main(shlex.split(command)[1:]) == 0, command
    for written in ("results/report.pdf", "script/reproduce.py", "forecast/forecast.csv"):
        assert Path(written).stat().st_size


def test_every_piece_of_toml_is_part_of_a_valid_study():
    example = tomllib.loads(blocks("docs/study-file.md", "toml")[0])
    for page in PAGES:
        for block in blocks(page, "toml"):
            piece = tomllib.loads(block)
            Study.of(example | piece | {"data": example["data"] | piece.get("data", {})})


def test_the_example_strategy_lays_out():
    names = {}
    exec(blocks("docs/architecture.md", "python")[0], names)
    layout = names["LastHalf"].lay_out(None, SplitAxis(np.arange(10), 10, 1, False, True, 0, 2))
    assert (layout.test.start.tolist(), layout.test.stop.tolist()) == ([5], [10])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", PAGES[page])
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[ROOT / "README.md"]


def test_every_key_strategy_and_model_is_in_the_manual():
    def keys(table):
        for name, field in table.model_fields.items():
            yield name
            for inner in (field.annotation, *getattr(field.annotation, "__args__", ())):
                if isinstance(inner, type) and issubclass(inner, BaseModel):
                    yield from keys(inner)

    words = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`]+`", " ".join(PAGES.values()).replace("```", "`")))))
    assert {*keys(Study), *STRATEGIES, *KINDS} - words == set()
