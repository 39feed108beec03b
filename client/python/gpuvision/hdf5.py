"""Opens one file of a recording so that damage is an error, and never zeros or an endless wait."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import Damaged, Error

FORMAT, FORMAT_VERSION = "gpuvision-recording", 1
# In case a writer is at work, HDF5 reads metadata with a wrong checksum again, after a pause that doubles
# from 1 ns. These attempts take 17 ms; its own 100 would never end.
READ_ATTEMPTS = 24


def import_h5py() -> Any:
    try:
        import h5py
    except ImportError as error:
        raise ImportError("recordings need h5py: pip install 'gpuvision[recording]'") from error
    return h5py


@contextmanager
def reading(name: str | Path) -> Iterator[None]:
    """h5py reports damage as any of these, by where HDF5 meets it."""
    try:
        yield
    except Error:
        raise
    except (OSError, RuntimeError, KeyError) as error:
        raise Damaged(f"{name} is damaged or cut short: {error}") from error


def text_of(value: Any) -> Any:
    return value.decode() if isinstance(value, bytes) else value


def _open_unclosed(path: Path) -> Any:
    h5py = import_h5py()
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    # h5py does not wrap this call. Its own module leads to the HDF5 library that it has loaded.
    library = ctypes.CDLL("hdf5" if sys.platform == "win32" else h5py.h5p.__file__)
    with h5py.h5.phil:
        library.H5Pset_metadata_read_attempts(ctypes.c_int64(access.id), ctypes.c_uint(READ_ATTEMPTS))
    flags = h5py.h5f.ACC_RDONLY | h5py.h5f.ACC_SWMR_READ
    return h5py.File(h5py.h5f.open(os.fsencode(path), flags, access))


def _open_any(path: Path) -> Any:
    try:
        return import_h5py().File(path, "r")
    except OSError as error:
        if "truncated" in str(error):
            raise Damaged(f"{path} is cut short: {error}") from error
    try:
        return _open_unclosed(path)
    except OSError as error:
        raise Error(f"{path} cannot be read as a recording: {error}") from error


def _end_of(column: Any, rows: int) -> float:
    """How long the file must be to hold the column's last row."""
    if rows == 0 or not column.chunks:
        return 0
    last = [rows - 1, *(side - 1 for side in column.shape[1:])]
    corner = tuple(at - at % side for at, side in zip(last, column.chunks, strict=True))
    chunk = column.id.get_chunk_info_by_coord(corner)
    if chunk.byte_offset is None:
        return float("inf")
    written = (rows - corner[0]) * column.dtype.itemsize * (column.size // len(column))
    return float(chunk.byte_offset + min(chunk.size, written))


def tables_in(group: Any) -> Iterator[Any]:
    if "seq" in group:
        yield group
        return
    for name in group:
        if isinstance(member := group[name], import_h5py().Group):
            yield from tables_in(member)


def check_length(file: Any) -> None:
    """A file that was never closed states no length, and HDF5 reads what lies past its end as zeros."""
    if not file.swmr_mode:
        return
    end = 0.0
    with reading(file.filename):
        for table in tables_in(file):
            rows = len(table["seq"])
            for name in table:
                column = table[name]
                end = max(end, _end_of(column, len(column) if name == "bytes" else min(rows, len(column))))
    if end > os.fstat(file.id.get_vfd_handle()).st_size:
        raise Damaged(f"{file.filename} is cut short: copy it again")


def open_file(path: Path) -> Any:
    """An h5py file of our format, whose tables have not been looked at."""
    path.open("rb").close()  # for the plain errors of a file that is missing or forbidden
    file = _open_any(path)
    try:
        with reading(path):
            attrs = dict(file.attrs)
        if text_of(attrs.get("format")) != FORMAT:
            raise Error(f"{path} is an HDF5 file, but no gpuvision recording")
        if (version := attrs.get("format_version")) != FORMAT_VERSION:
            raise Error(f"{path} has format version {version}, and this package reads {FORMAT_VERSION}")
    except BaseException:
        file.close()
        raise
    return file
