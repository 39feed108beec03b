"""Recordings, read lazily. docs/recording-format.md describes the file."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .closing import Closing
from .errors import Error
from .wire import Array, grid_coordinates

FORMAT, FORMAT_VERSION = "gpuvision-recording", 1
FRAMES = "instrument/detector"


def import_h5py() -> Any:
    try:
        import h5py
    except ImportError as error:
        raise ImportError("recordings need h5py: pip install 'gpuvision[recording]'") from error
    return h5py


class Column:
    """An array on disk. Indexing reads only what it selects; `numpy.asarray` reads it all.

    It ends at the table's last whole row, though the file may hold part of a further one.
    """

    def __init__(self, dataset: Any, rows: int) -> None:
        self._dataset = dataset
        self.shape: tuple[int, ...] = (rows, *dataset.shape[1:])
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
            return self._dataset[(int(first) % len(self), *rest)]
        if isinstance(first, slice) and (first.step or 1) > 0:
            return self._dataset[(slice(*first.indices(len(self))), *rest)]
        # HDF5 reads rows only in rising order, and each once.
        rows, order = np.unique(np.arange(len(self))[first], return_inverse=True)
        return self._dataset[(rows, *rest)][order]

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __repr__(self) -> str:
        return f"<Column {self._dataset.name} {self.shape} {self.dtype}>"


class Table(Mapping[str, Column]):
    """Columns by name, with the `rows` that were whole when the table was taken from its recording."""

    def __init__(self, group: Any) -> None:
        self._group = group
        self.attrs: Mapping[str, Any] = group.attrs
        self.rows: int = len(self._fresh("seq"))

    def _fresh(self, name: str) -> Any:
        dataset = self._group[name]
        if dataset.file.swmr_mode:
            dataset.refresh()
        return dataset

    def __getitem__(self, name: str) -> Column:
        return Column(self._fresh(name), self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self._group)

    def __len__(self) -> int:
        return len(self._group)

    @property
    def names(self) -> list[str]:
        """Of the gauges or channels."""
        return list(json.loads(self.attrs["names"]))

    def coordinates(self) -> tuple[Array, Array]:
        """The x and y of each point of the field, in pixels of the reference."""
        return grid_coordinates(self.attrs, self["u"].shape[1:])

    def documents(self) -> list[Any]:
        """The rows of a table of JSON documents."""
        places = zip(self["offset"][:].tolist(), self["size"][:].tolist(), strict=True)
        text = self._fresh("bytes")[:].tobytes()
        return [json.loads(text[offset : offset + size]) for offset, size in places]


class Recording(Closing):
    """An open recording. While the file grows, each use of a property sees the rows written so far."""

    def __init__(self, file: Any) -> None:
        self.file = file
        """The h5py file."""

    def close(self) -> None:
        self.file.close()

    def __contains__(self, table: str) -> bool:
        return f"entry/{table}/seq" in self.file

    def table(self, name: str) -> Table:
        """The table at /entry/NAME."""
        if name not in self:
            raise Error(f"{self.file.filename} has no {name} table")
        return Table(self.file["entry"][name])

    @property
    def frames(self) -> Column:
        """[frames, height, width]."""
        return self.table(FRAMES)["data"]

    @property
    def reference(self) -> Array:
        """The first reference image."""
        return np.asarray(self.table("reference")["data"][0])

    @property
    def field(self) -> Table:
        return self.table("field")

    @property
    def gauges(self) -> Table:
        return self.table("gauges")

    @property
    def channels(self) -> Table:
        return self.table("channels")

    @property
    def gaps(self) -> Table:
        """Each stretch of rows that is missing, and why."""
        return self.table("gaps")

    @property
    def events(self) -> list[dict[str, Any]]:
        return self.table("log").documents()

    @property
    def settings(self) -> dict[str, Any]:
        """Those in force when recording began."""
        return dict(self.table("settings").documents()[0]["settings"])


def open_hdf5(path: Path) -> Any:
    """Only a file that its writer has not closed is opened for SWMR, which waits for ever on any damage."""
    h5py = import_h5py()
    try:
        return h5py.File(path, "r")
    except OSError as error:
        if "truncated" in str(error):
            raise
    return h5py.File(path, "r", swmr=True)


def open_recording(path: str | Path) -> Recording:
    """Opens a finished, growing or interrupted recording, and reads none of its data yet."""
    path = Path(path).expanduser()
    path.open("rb").close()  # for the plain errors of a file that is missing or forbidden
    try:
        file = open_hdf5(path)
    except OSError as error:
        raise Error(f"{path} cannot be read as a recording: {error}") from error
    kind, version = file.attrs.get("format"), file.attrs.get("format_version")
    if (kind.decode() if isinstance(kind, bytes) else kind) != FORMAT:
        file.close()
        raise Error(f"{path} is an HDF5 file, but no gpuvision recording")
    if version != FORMAT_VERSION:
        file.close()
        raise Error(f"{path} has format version {version}, and this package reads {FORMAT_VERSION}")
    return Recording(file)
