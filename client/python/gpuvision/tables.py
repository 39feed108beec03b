"""The tables of a recording, each joined from its piece in every file."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .errors import Damaged
from .hdf5 import reading
from .wire import Array, grid_coordinates


class Piece(NamedTuple):
    """One file's share of a table."""

    group: Any
    first: int = 0  # the rows before it repeat the file before
    runs: int = 0  # added to its `run`


class Stretch(NamedTuple):
    """One file's share of a column."""

    dataset: Any
    first: int
    rows: int
    added: int

    def read(self, rows: int | slice | Array, rest: Sequence[Any]) -> Any:
        if isinstance(rows, slice):
            rows = slice(rows.start + self.first, rows.stop + self.first, rows.step)
        else:
            rows = rows + self.first
        with reading(self.dataset.file.filename):
            values = self.dataset[(rows, *rest)]
        return values + self.added if self.added else values


class Column:
    """An array on disk. Indexing reads only what it selects; `numpy.asarray` reads it all.

    It ends at the table's last whole row, though the file may hold part of a further one.
    """

    def __init__(self, stretches: Sequence[Stretch]) -> None:
        self._stretches = stretches
        self._starts = np.cumsum([0, *(stretch.rows for stretch in stretches)]).tolist()
        dataset = stretches[0].dataset
        self.shape: tuple[int, ...] = (self._starts[-1], *dataset.shape[1:])
        self.dtype: np.dtype[Any] = dataset.dtype
        self.attrs: Mapping[str, Any] = dataset.attrs

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        first, *rest = index if isinstance(index, tuple) and index else (index,)
        if first is Ellipsis:
            first, rest = slice(None), [Ellipsis, *rest]
        if isinstance(first, int | np.integer):
            if not -len(self) <= first < len(self):
                raise IndexError(f"row {first} of {len(self)}")
            row = int(first) % len(self)
            at = int(np.searchsorted(self._starts, row, side="right")) - 1
            return self._stretches[at].read(row - self._starts[at], rest)
        if isinstance(first, slice) and (first.step or 1) > 0:
            return self._read(range(len(self))[first], rest)
        # HDF5 reads rows only in rising order, and each once.
        rows, order = np.unique(np.arange(len(self))[first], return_inverse=True)
        return self._read(rows, rest)[order]

    def _read(self, rows: range | Array, rest: Sequence[Any]) -> Any:
        blocks = []
        for stretch, start in zip(self._stretches, self._starts, strict=False):
            own = rows[bisect_left(rows, start) : bisect_left(rows, start + stretch.rows)]
            if len(own) and isinstance(own, range):
                blocks.append(stretch.read(slice(own[0] - start, own[-1] - start + 1, own.step), rest))
            elif len(own):
                blocks.append(stretch.read(np.asarray(own) - start, rest))
        if not blocks:
            return self._stretches[0].read(slice(0, 0), rest)
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __repr__(self) -> str:
        return f"<Column {self._stretches[0].dataset.name} {self.shape} {self.dtype}>"


def _fresh(group: Any, name: str) -> Any:
    with reading(group.file.filename):
        dataset = group[name]
        if dataset.file.swmr_mode:
            dataset.refresh()
    return dataset


class Table(Mapping[str, Column]):
    """Columns by name, with the `rows` that were whole when the table was taken from its recording."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = pieces
        self._counts = [len(_fresh(piece.group, "seq")) - piece.first for piece in pieces]
        with reading(pieces[0].group.file.filename):
            self._columns: list[str] = list(pieces[0].group)
            self.attrs: Mapping[str, Any] = dict(pieces[0].group.attrs)
        self.rows: int = sum(self._counts)

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            raise KeyError(name)
        stretches = []
        for piece, rows in zip(self._pieces, self._counts, strict=True):
            dataset = _fresh(piece.group, name)
            if name != "bytes" and len(dataset) < piece.first + rows:
                raise Damaged(f"{dataset.file.filename} is damaged: {dataset.name} lacks its last rows")
            length = len(dataset) if name == "bytes" else rows
            stretches.append(Stretch(dataset, piece.first, length, piece.runs if name == "run" else 0))
        return Column(stretches)

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    @property
    def names(self) -> list[str]:
        """Of the gauges or channels."""
        return list(json.loads(self.attrs["names"]))

    def coordinates(self) -> tuple[Array, Array]:
        """The x and y of each point of the field, in pixels of the reference."""
        return grid_coordinates(self.attrs, self["u"].shape[1:])

    def texts(self) -> list[bytes]:
        """The rows of a table of documents."""
        places = zip(self["offset"][:].tolist(), self["size"][:].tolist(), strict=True)
        found: list[bytes] = []
        for piece, rows in zip(self._pieces, self._counts, strict=True):
            with reading(piece.group.file.filename):
                text = _fresh(piece.group, "bytes")[:].tobytes()
            found += [text[offset : offset + size] for offset, size in islice(places, rows)]
        return found

    def documents(self) -> list[Any]:
        """The rows of a table of JSON documents."""
        try:
            return [json.loads(text) for text in self.texts()]
        except ValueError as error:
            group = self._pieces[0].group
            raise Damaged(f"{group.file.filename} is damaged: {group.name} holds no JSON: {error}") from error
