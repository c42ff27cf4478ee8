"""A text's shape has 1 for every digit. A million numbers or times have a few dozen, so each is looked at once."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from engine.core.arrays import Ints

_ONES = bytes.maketrans(b"0123456789", b"1" * 10)


def shape_of(text: str) -> str:
    return text.encode().translate(_ONES).decode()


@dataclass(frozen=True, eq=False)
class Packed:
    """Texts as UTF-8, end to end. Null is empty."""

    bounds: np.ndarray
    data: np.ndarray

    @staticmethod
    def of(texts: pa.Array) -> "Packed":
        texts = texts.fill_null("") if texts.null_count else texts
        _, starts, data = texts.buffers()
        bounds = np.frombuffer(starts, np.int32)[texts.offset : texts.offset + len(texts) + 1]
        return Packed(bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]])

    def texts(self) -> pa.Array:
        bounds = pa.py_buffer(self.bounds.astype(np.int32, copy=False))
        return pa.StringArray.from_buffers(len(self.bounds) - 1, bounds, pa.py_buffer(self.data))

    def translated(self, table: bytes) -> "Packed":
        return Packed(self.bounds, np.frombuffer(self.data.tobytes().translate(table), np.uint8))

    def shapes(self) -> tuple[Ints, list[str]]:
        """Each text's index into the distinct shapes."""
        # Bytes wrap around. This is several times quicker than `translate`, and lets other threads run.
        change = self.data - np.uint8(ord("1"))
        change *= (change + np.uint8(1)) < 10
        encoded = Packed(self.bounds, self.data - change).texts().dictionary_encode()
        return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary.to_pylist()

    def around(self, gap_starts: np.ndarray, gap_stops: np.ndarray) -> tuple[pa.Array, pa.Array]:
        """What stands before and after a gap in each text, which is given in bytes from the text's start."""
        starts = self.bounds[:-1]
        bounds = np.full(3 * len(starts) + 1, self.bounds[-1])
        bounds[:-1:3], bounds[1::3], bounds[2::3] = starts, starts + gap_starts, starts + gap_stops
        thirds, firsts = Packed(bounds, self.data).texts(), np.arange(0, 3 * len(starts), 3)
        return thirds.take(firsts), thirds.take(firsts + 2)


def shapes_of(texts: pa.Array) -> tuple[Ints, list[str]]:
    return Packed.of(texts).shapes()
