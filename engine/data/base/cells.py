"""A column as it came from the file, before it has a type."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.arrays import Bools, Ints, last_where, offsets
from engine.core.threads import in_parallel

_ROWS_A_CHUNK = 50_000
_SAMPLE = 120
_SAMPLED_CHUNKS = 12
# Spreadsheets keep a code as text by writing '0700 or ="0700".
_TEXT_GUARD = r"""^(?:'([^']*)|="(.*)")$"""


@dataclass(frozen=True, eq=False)
class Cells:
    chunks: tuple[pa.Array, ...]
    """Text, or values that were already typed. Chunks may differ in type."""

    def __len__(self) -> int:
        return sum(map(len, self.chunks))

    @staticmethod
    def joined(parts: Iterable["Cells"]) -> "Cells":
        """Concatenates columns. Small chunks of one type are merged, since even a short chunk costs time."""
        chunks = []
        for _, group in groupby((chunk for part in parts for chunk in part.chunks), lambda chunk: chunk.type):
            alike = list(group)
            step = max(1, _ROWS_A_CHUNK * len(alike) // max(1, sum(map(len, alike))))
            batches = (alike[start : start + step] for start in range(0, len(alike), step))
            chunks += [batch[0] if len(batch) == 1 else pa.concat_arrays(batch) for batch in batches]
        return Cells(tuple(chunks))

    @staticmethod
    def labels(names: list[str], counts: list[int]) -> "Cells":
        """Returns a column that repeats each name as often as its count says."""
        return Cells(tuple(pa.repeat(name, count) for name, count in zip(names, counts, strict=True)))

    @staticmethod
    def empty(size: int) -> "Cells":
        return Cells((pa.nulls(size, pa.float64()),))

    @property
    def nulls(self) -> int:
        return sum(chunk.null_count for chunk in self.chunks)

    @property
    def are_numbers(self) -> bool:
        """Whether all cells came as floating-point numbers, so that there is no text to judge."""
        return all(pa.types.is_floating(chunk.type) for chunk in self.chunks)

    def head(self, size: int) -> "Cells":
        """Returns the first `size` cells that are not empty."""
        chunks = []
        for chunk in self.chunks:
            if size > 0:
                chunks.append(chunk.drop_null()[:size])
                size -= len(chunks[-1])
        return Cells(tuple(chunks))

    def kept(self, keep: Bools) -> "Cells":
        masks = np.split(keep, np.cumsum([len(chunk) for chunk in self.chunks])[:-1])
        pairs = zip(self.chunks, masks, strict=True)
        return Cells(tuple(chunk if mask.all() else chunk.filter(mask) for chunk, mask in pairs if mask.any()))

    def text(self) -> pa.ChunkedArray:
        return pa.chunked_array([chunk.cast(pa.string()) for chunk in self.chunks], pa.string())

    def holds_any(self, characters: bytes) -> bool:
        """Tells quickly whether any of the characters occurs. Cells that were sliced off may count too."""
        texts = (bytes(chunk.buffers()[2] or b"") for chunk in self.chunks if chunk.type == pa.string())
        return any(character in text for text in texts for character in characters)

    def at(self, row: int) -> str:
        for chunk in self.chunks:
            if row < len(chunk):
                return str(chunk.slice(row, 1).cast(pa.string())[0].as_py() or "").strip()
            row -= len(chunk)
        raise IndexError(row)

    @cached_property
    def sample(self) -> list[str]:
        """Filled cells from all over the column, in order."""
        filled = [chunk for chunk in self.chunks if chunk.null_count < len(chunk)]
        chunks = [filled[index].drop_null() for index in spread(len(filled), _SAMPLED_CHUNKS)]
        picks = (chunk.take(spread(len(chunk), _SAMPLE // len(chunks))).cast(pa.string()) for chunk in chunks)
        return [text for pick in picks for cell in pick.to_pylist() if (text := cell.strip())]

    @cached_property
    def coded(self) -> tuple[np.ndarray, pa.Array]:
        """Each row's index into the distinct trimmed texts, which are in order of appearance. An empty cell is ""."""
        chunks = self.chunks if len({chunk.type for chunk in self.chunks}) == 1 else self.text().chunks
        encoded = [coded for _, coded in in_parallel(pc.dictionary_encode, chunks)]
        together = pa.concat_arrays([coded.dictionary for coded in encoded]).dictionary_encode()
        texts = pa.concat_arrays([together.dictionary.cast(pa.string()).fill_null(""), pa.array([""])])
        if pc.string_is_ascii(texts).false_count:
            # An accent may be stored with its letter or after it.
            texts = pa.array([unicodedata.normalize("NFC", text) for text in texts.to_pylist()])
        bare = pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), _TEXT_GUARD, r"\1\2").dictionary_encode()
        places, empty = bare.indices.take(together.indices), bare.indices[-1]
        starts = offsets(np.array([len(coded.dictionary) for coded in encoded]))
        rows = [places[start:].take(coded.indices) for start, coded in zip(starts, encoded, strict=False)]
        return pa.chunked_array(rows).fill_null(empty).to_numpy(), bare.dictionary

    def blank(self) -> Bools:
        codes, texts = self.coded
        blank: Bools = codes == texts.index("").as_py()
        return blank

    def filled_down(self) -> tuple[np.ndarray, pa.Array]:
        """Like `coded`, with each empty cell taken from above: that is how merged cells are saved."""
        codes, texts = self.coded
        return codes[last_filled(self.blank())], texts


def spread(size: int, most: int) -> Ints:
    """Returns up to `most` evenly spaced indices below `size`, including the first and the last."""
    return np.arange(size) if size <= most else np.arange(most) * (size - 1) // max(most - 1, 1)


def matches(texts: pa.Array | pa.ChunkedArray, pattern: str) -> Bools:
    return flags(pc.match_substring_regex(texts, pattern))


def flags(answers: pa.Array | pa.ChunkedArray) -> Bools:
    """Converts an Arrow mask to NumPy, with null as false."""
    return np.asarray(answers.fill_null(False))


def last_filled(blank: Bools) -> Ints:
    """Returns, for each row, the nearest row at or above it that is not blank."""
    return np.maximum(last_where(~blank), 0)
