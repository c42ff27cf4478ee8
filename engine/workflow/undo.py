"""Steps back and forth through the settings."""

from collections.abc import Collection

from engine.workflow.stages import Draft


class UndoStack:
    def __init__(self) -> None:
        self.past: list[Draft] = []
        self.future: list[Draft] = []
        self._merging: set[str] = set()

    def record(self, before: Draft, merging: Collection[str] = ()) -> None:
        """A run of changes that are all `merging` the same keys is one step."""
        if not merging or set(merging) != self._merging:
            self.past.append(before)
        self.future.clear()
        self._merging = set(merging)

    def end_merging(self) -> None:
        self._merging = set()

    def step(self, present: Draft, back: bool) -> Draft:
        source, destination = (self.past, self.future) if back else (self.future, self.past)
        destination.append(present)
        self.end_merging()
        return source.pop()
