"""Finds the files of one test. A restarted daemon goes on in NAME.part2.h5, NAME.part3.h5 and so on."""

import re
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .errors import Error, GapWarning
from .hdf5 import check_length, open_file, reading, text_of

ENDING = r"(\.part[0-9]+)?\.h5"
SHAPED_TABLES = ("instrument/detector", "gauges", "field", "channels", "samples", "reference", "masks")


def _warn(text: str) -> None:
    warnings.warn(text, GapWarning, stacklevel=5)


def _number(file: Any) -> int:
    return int(file.attrs.get("part", 1))


def _neighbours(path: Path) -> list[Path]:
    # A first part may have a name that looks like a later one's.
    stems = {re.sub(f"{ENDING}$", "", path.name), path.name.removesuffix(".h5")}
    pattern = re.compile(f"({'|'.join(map(re.escape, stems))}){ENDING}")
    others = (other for other in path.parent.iterdir() if pattern.fullmatch(other.name) and other != path)
    return sorted(other for other in others if other.is_file() and other.stat().st_size > 0)


def _open_siblings(path: Path, named: Any, opened: ExitStack) -> dict[int, Any]:
    files = {_number(named): named}
    test = text_of(named.attrs.get("test"))
    for other in _neighbours(path) if test else ():
        try:
            file = opened.enter_context(open_file(other))
        except (Error, OSError) as error:
            _warn(f"what may be a part of this test is left out: {error}")
            continue
        if text_of(file.attrs.get("test")) == test:
            files.setdefault(_number(file), file)
    for missing in sorted(set(range(1, max(files))) - files.keys()):
        _warn(f"part {missing} of {path.name} is not beside the others, so its frames are missing")
    return files


def _shape_of(file: Any) -> dict[str, Any]:
    with reading(file.filename):
        tables = {name: file["entry"][name] for name in SHAPED_TABLES if f"entry/{name}" in file}
        return {
            name: (
                {key: (table[key].shape[1:], table[key].dtype) for key in table},
                {key: repr(value) for key, value in table.attrs.items()},
            )
            for name, table in tables.items()
        }


def _holds_anything(file: Any) -> bool:
    with reading(file.filename):
        return "entry/settings/seq" in file and len(file["entry/settings/seq"]) > 0


def _alike(files: list[Any], shape: dict[str, Any]) -> list[Any]:
    for count, file in enumerate(files):
        if _shape_of(file) != shape:
            _warn(f"{file.filename} is of the same test, but has other images, points, gauges or channels")
            return files[:count]
    return files


def open_parts(path: Path) -> list[Any]:
    """The h5py files of the test that `path` belongs to, in order, as far as their tables can be joined."""
    with ExitStack() as opened:
        named = opened.enter_context(open_file(path))
        files = [file for _, file in sorted(_open_siblings(path, named, opened).items())]
        for file in files:
            check_length(file)
        kept = [file for file in files if file is named or _holds_anything(file)]
        if len(kept) > 1:
            at, shape = kept.index(named), _shape_of(named)
            kept = [*_alike(kept[:at][::-1], shape)[::-1], named, *_alike(kept[at + 1 :], shape)]
        # The others close as their last reference goes.
        opened.pop_all()
    return kept
