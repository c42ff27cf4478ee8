"""Makes a block of uneven lines even, all lines at once, so that Arrow can read it."""

import re

import numpy as np

from engine.core.arrays import Ints

_SPACE, _CR, _LF, _QUOTE = b' \r\n"'


def single_spaced(block: bytes) -> bytes:
    """Aligned columns, with one space between cells and none around a line."""
    codes = np.frombuffer(block.replace(b"\t", b" "), np.uint8)
    spaces = codes == _SPACE
    codes = codes.compress(~spaces | np.append(False, ~(spaces | (codes == _LF))[:-1]))
    last = (codes[:-1] == _SPACE) & ((codes[1:] == _LF) | (codes[1:] == _CR))
    return (codes.compress(np.append(~last, True)) if last.any() else codes).tobytes()


def padded(block: bytes, separator: str, least: int) -> tuple[bytes, Ints] | None:
    """Every line with as many cells as the longest, or as `least`; and how many each had.

    None where a quoted cell spans lines, or where one long line would blow the block up.
    """
    codes = np.frombuffer(block, np.uint8)
    ends, cuts = np.flatnonzero(codes == _LF), np.flatnonzero(codes == ord(separator))
    if _QUOTE in block:
        quotes = np.flatnonzero(codes == _QUOTE)
        if (np.searchsorted(quotes, ends) % 2).any():
            return None
        cuts = cuts[np.searchsorted(quotes, cuts) % 2 == 0]
    cells = np.diff(np.searchsorted(cuts, ends), prepend=0) + 1
    lacking = max(least, cells.max()) - cells
    if lacking.sum() > 4 * len(block):
        return None
    ends -= codes[ends - 1] == _CR
    return np.insert(codes, ends.repeat(lacking), ord(separator)).tobytes(), cells


def with_blanks_marked(block: bytes, width: int) -> bytes:
    """In aligned text, puts a dash for each blank cell that has a filled one to its right."""
    codes = np.frombuffer(block, np.uint8)
    filled = codes > _SPACE
    starts = np.flatnonzero(filled & np.append(True, ~filled[:-1]))
    cells = np.diff(np.searchsorted(starts, np.flatnonzero(codes == _LF)), prepend=0)
    whole, short = np.flatnonzero(cells == width), np.flatnonzero((cells > 0) & (cells < width))
    if not len(short) or not len(whole):
        return block
    lines = block.split(b"\n")
    for at, model in zip(short, whole[np.maximum(np.searchsorted(whole, short) - 1, 0)], strict=True):
        lines[at] = _lined_up(lines[at], lines[model])
    return b"\n".join(lines)


def _lined_up(line: bytes, model: bytes) -> bytes:
    """As it is, unless each of its cells stands under a cell of its own in the whole line `model`."""
    own, above = (list(re.finditer(r"[^ \r]+", text.decode().expandtabs())) for text in (line, model))
    under = [
        [at for at, top in enumerate(above) if top.start() < cell.end() and cell.start() < top.end()] for cell in own
    ]
    cells = {columns[0]: cell[0] for columns, cell in zip(under, own, strict=True) if len(columns) == 1}
    if len(cells) < len(own) or b"  " not in line.expandtabs():
        return line
    return " ".join(cells.get(column, "-") for column in range(max(cells) + 1)).encode()
