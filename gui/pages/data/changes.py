"""Changing one reading choice, and guessing anew whatever was guessed from it."""

from collections.abc import Mapping

from engine.data.base.notes import RawPreview
from engine.data.reading import ReadingError
from engine.study.data import DataSettings
from engine.workflow.data_edits import with_dependents
from gui.state.document import Document


def change(document: Document, changes: Mapping[str, object]) -> None:
    """Makes the changes, and has whatever depends on them guessed again."""
    whole = with_dependents(changes)
    document.change(whole, guess_roles="data.time" in whole.keys() - changes.keys())


def known(document: Document) -> tuple[DataSettings | None, RawPreview]:
    """Gives the settings with every guess made so far, and what was seen of the file, even if reading failed."""
    error = document.stage_error
    seen = error if isinstance(error, ReadingError) else document.reading
    if seen is None or document.data is None:
        return document.data, RawPreview()
    # A choice that has just been made wins over the reading that it is about to replace.
    chosen = {name: value for name, value in document.data if name != "types" and value is not None}
    return seen.settings.model_copy(update=chosen), seen.preview
