import numpy as np
import pandas as pd

from engine.core.progress import Progress
from engine.export.subject import Subject
from gui.report.contents import compose
from gui.report.sections.diagnostics import decision_blocks, stability_blocks
from tests.gui.driving import click_run, open_file, settle, visible_text
from tests.gui.mouse import Mouse
from tests.gui.pages.results.reading_results import cell, open_tab


def test_cases_are_validated_by_mouse_without_a_second_run(window, tmp_path):
    draws = np.random.default_rng(0)
    frame = pd.DataFrame({"debt": draws.normal(size=3000), "channel": draws.choice(["Web", "Shop", "<b>Agent"], 3000)})
    chance = 1 / (1 + np.exp(1 - np.where(frame.channel == "<b>Agent", -0.5, 2) * frame.debt))
    frame.assign(status=np.where(draws.random(3000) < chance, "bad", "good")).to_csv(tmp_path / "a.csv", index=False)
    study = 'question = "cases"\nmodels = [{kind = "logistic"}]\ndata.path = "a.csv"\ntarget.column = "status"\n'
    (tmp_path / "a.toml").write_text(study + "split = {folds = 5, repeats = 1}")
    open_file(window, tmp_path / "a.toml")
    mouse, document = Mouse(window), window.document
    mouse.go_to("question")
    for name in ("good", "bad"):
        mouse.choose("target.positive", name)
        assert document.prepared.labelled.classes[1] == name
    click_run(window)
    scores, view = document.evaluation.scores, open_tab(window, "Decisions")
    given, actual = scores.results.model("logistic").probabilities[:, 1], scores.results.tested.actual == 1
    assert "class of interest is “bad”" in visible_text(mouse.page)

    def found():
        settle(document)
        return view.confusion.figure.text(1, 1)

    view.miss.spin.setValue(3)
    assert found() == f"{(actual & (given > 0.25)).sum():,}" and view.slider.value() == 250
    view.slider.setValue(600)
    assert found() == f"{(actual & (given > 0.6)).sum():,}" and view.origin.value() == "hand"
    mouse.choose("decision.tune", "tuned on other folds")
    assert document.study.decision.threshold is None and "other folds" in view.note.text()
    assert not document.stale and document.evaluation.scores is scores

    assert cell(open_tab(window, "Lift").table, "10", "Found").data() == "100%"
    view = open_tab(window, "Breakdown")
    assert "clearly worse in channel: <b>Agent" in view.sentence.text()
    mouse.choose("results.breakdown", "channel")
    assert view.chart.figure.rows == ("▼ <b>Agent", "Shop", "Web")
    assert set(open_tab(window, "Drift").chart.figure.rows) == {"(score)", "debt", "channel"}
    view = open_tab(window, "Explain")
    mouse.press("Show the coefficients", view)
    assert view.coefficients.chart.figure.rows[0] == "debt"

    subject = Subject.today(document.evaluation, None, document.table)
    said = " ".join(getattr(block, "text", "") for block in (*decision_blocks(subject), *stability_blocks(subject)))
    assert "With tuned thresholds" in said and "channel: <b>Agent" in said and compose(subject, Progress()).pages
