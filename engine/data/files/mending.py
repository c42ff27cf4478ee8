"""Makes a block of uneven lines even, all lines at once, so that Arrow can read it."""

import numpy as np

from engine.arrays import Ints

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
