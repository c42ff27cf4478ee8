"""What every kind of file is first read into: named columns without types."""

from dataclasses import dataclass, field

from engine.core.arrays import Bools
from engine.data.base.cells import Cells, matches
from engine.data.base.names import column_label, unused_name
from engine.data.base.notes import Notes, listed
from engine.data.base.places import Places
from engine.data.files.header import SeriesHeader


@dataclass(eq=False)
class Grid:
    """Later steps take columns out of it, so that each one's memory is freed as soon as it has a type."""

    columns: dict[str, Cells]
    places: Places
    unnamed: set[str] = field(default_factory=set)
    series: SeriesHeader = field(default_factory=dict)
    made_symbol: str | None = None
    """A column that is not in the file: the names of the files, or of the columns that were stacked."""
    made_time: str | None = None

    def keep(self, rows: Bools) -> None:
        for name in self.columns:
            self.columns[name] = self.columns[name].kept(rows)
        self.places = self.places[rows]


def make_grid(
    names: list[str], columns: list[Cells], places: Places, series: dict[int, tuple[str, str]], notes: Notes
) -> Grid:
    grid = Grid({}, places)
    renamed = []
    for index, (name, cells) in enumerate(zip(names, columns, strict=True)):
        if not name and _is_filler(cells):
            continue
        free = unused_name(name or column_label(index), grid.columns)
        grid.columns[free] = cells
        if not name:
            grid.unnamed.add(free)
        elif free != name:
            renamed.append(repr(free))
        if index in series:
            grid.series[free] = series[index]
    if renamed:
        notes.tell("repeated_names", f"Some columns have the same name. The later ones became {listed(renamed)}.")
    return grid


def _is_filler(cells: Cells) -> bool:
    """Whether it holds nothing but spaces and stray separators."""
    return not "".join(cells.sample).strip(",;") and not matches(cells.text(), r"[^\s,;]").any()
