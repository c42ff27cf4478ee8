"""The steps of docs/first-study.md lead to what it says."""

import re

from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextDocument

from gui.dialogs.manual import DOCS, ManualDialog
from tests.gui.driving import visible_text, wait_until
from tests.gui.mouse import Mouse
from tests.screenshots import first_study, hidden_leak

PAGE = (DOCS / "first-study.md").read_text(encoding="utf-8")
PICTURES = re.findall(r"\]\(images/(\w+)\.png\)", PAGE)


def test_from_a_sample_to_a_report_and_on_to_a_leak(window, answers, tmp_path):
    mouse, document = Mouse(window), window.document
    pictures = list(first_study(mouse))
    assert (document.evaluation.verdict.best, document.evaluation.verdict.verdict) == ("ridge", "beats_baseline")
    mouse.show_tab("Audit")
    assert "No leak found" in visible_text(mouse.page)
    mouse.go_to("holdout")
    answers.give("Open the holdout", report := tmp_path / "report.pdf", tmp_path / "first.toml")
    mouse.press("Open the holdout…")
    assert "On the holdout, ridge beats" in visible_text(mouse.page)
    mouse.press("Save PDF…", mouse.export("PDF report…"))
    wait_until(report.exists)
    mouse.press("Save")
    assert (tmp_path / "first.toml").exists()

    window.menus.new.trigger()
    assert pictures + list(hidden_leak(mouse)) == PICTURES
    assert document.evaluation.results.leaky
    wait_until(lambda: "copy of the label" in visible_text(mouse.page.view))
    mouse.press("Remove sentiment")
    mouse.press("Run", window.toolbar)
    assert document.evaluation.verdict.verdict in ("no_evidence", "worse_than_baseline")


def test_help_opens_on_it_and_shows_its_pictures(window):
    manual = ManualDialog(window, lambda: window.step)
    manual.present()
    assert manual.contents.currentItem().text() == "A first study"
    for name in PICTURES:
        picture = manual.browser.document().resource(
            QTextDocument.ResourceType.ImageResource, QUrl(f"images/{name}.png")
        )
        assert 0 < picture.width() <= manual.browser.viewport().width()
