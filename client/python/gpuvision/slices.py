"""Analyses a recording again, in slices spread over a Dask cluster."""

import io
import math
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .errors import Error, Refused
from .hdf5 import import_h5py
from .program import output_of
from .recording import Recording, open_recording
from .wire import Array, to_json

MAX_SLICE_FRAMES = 200
RESULT_TABLES = ("field", "gauges")

# For each setting that can tie a frame's result to earlier frames: the values that do, and how.
DEPENDENT: dict[str, tuple[tuple[str, ...], str]] = {
    "correlation.reference": (("auto", "previous"), "the reference would move on with earlier frames"),
    "correlation.description": (("strict-lagrangian",), "the region is carried from frame to frame"),
    "correlation.on_failure": (("stop",), "a failure in one slice would have to end the later ones"),
}
# Columns that count from the start of a run, and so mean nothing in a slice.
RUNNING_COLUMNS = ("cycles", "cycle_gaps", "peak", "valley")


class Part(NamedTuple):
    """A slice's rows of one table."""

    attrs: dict[str, Any]
    columns: dict[str, tuple[Array, dict[str, Any]]]


def _dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _slice_settings(settings: Mapping[str, Any], recorded: Mapping[str, Any]) -> dict[str, Any]:
    chosen = {"correlation.reference": "first"} | dict(_dotted(settings))
    in_force = dict(_dotted(recorded)) | chosen
    for key, (values, reason) in DEPENDENT.items():
        if in_force.get(key) in values:
            raise Refused(f"{key}={in_force[key]} makes slices depend on each other: {reason}")
    if chosen.get("fatigue.hysteresis") is not None:
        raise Refused("fatigue.hysteresis makes slices depend on each other: cycles count from the start")
    return chosen | {"export.formats": ["hdf5"]}


def _read_parts(results: Recording) -> dict[str, Part]:
    tables = {name: results.table(name) for name in RESULT_TABLES if name in results}
    return {
        name: Part(
            dict(table.attrs),
            {
                key: (column[:], dict(column.attrs))
                for key, column in table.items()
                if key not in RUNNING_COLUMNS
            },
        )
        for name, table in tables.items()
    }


def _analyse_slice(program: str, recording: str, settings: str, frames: str) -> dict[str, Part]:
    """Runs on a worker."""
    with output_of([program, "analyze", recording, "--frames", frames], settings, f"frames {frames}") as out:
        exported = out / "results.h5"
        if not exported.exists():  # the slice held only the reference
            return {}
        with open_recording(exported) as results:
            return _read_parts(results)


def _append(file: Any, parts: Mapping[str, Part]) -> None:
    for name, part in parts.items():
        group = file.require_group(f"entry/{name}")
        group.attrs.update(part.attrs)
        for key, (rows, attrs) in part.columns.items():
            if key not in group:
                shape = rows.shape[1:]
                column = group.create_dataset(key, (0, *shape), rows.dtype, maxshape=(None, *shape))
                column.attrs.update(attrs)
            start = len(group[key])
            group[key].resize(start + len(rows), axis=0)
            group[key][start:] = rows


def _in_order(dask_client: Any, tasks: list[tuple[str, ...]], ahead: int) -> Iterator[dict[str, Part]]:
    """Only `ahead` slices exist at a time, so the cluster never holds the whole result."""
    pending: deque[Any] = deque()
    try:
        for task in tasks:
            pending.append(dask_client.submit(_analyse_slice, *task, pure=False))
            if len(pending) == ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        dask_client.cancel(list(pending))


def reprocess(
    recording: str | Path | Recording,
    settings: Mapping[str, Any] | None,
    dask_client: Any,
    *,
    out: str | Path | None = None,
    slice_frames: int | None = None,
    program: str | Path = "gpuvisiond",
) -> Recording:
    """Solves every frame against the first reference, and returns the merged `field` and `gauges`.

    `settings` change those of the recording. Every worker needs `program`, this package, and the recording at
    the same path. The result is held in memory, or else written to the new file `out`.
    """
    path = (
        Path(recording.file.filename if isinstance(recording, Recording) else recording)
        .expanduser()
        .resolve()
    )
    with open_recording(path) as source:
        count = len(source.frames)
        identity = {key: value for key, value in source.file.attrs.items() if key not in ("test", "part")}
        chosen = to_json(_slice_settings(settings or {}, source.settings))
    if count == 0:
        raise Error(f"{path} holds no frames")
    if slice_frames is not None and slice_frames < 1:
        raise ValueError("slice_frames must be 1 or more")
    ahead = 2 * max(1, sum(dask_client.nthreads().values()))
    size = slice_frames or min(MAX_SLICE_FRAMES, math.ceil(count / ahead))
    tasks: list[tuple[str, ...]] = [
        (str(program), str(path), chosen, f"{first}:{min(first + size, count)}")
        for first in range(0, count, size)
    ]

    h5py = import_h5py()
    place = io.BytesIO() if out is None else Path(out).expanduser()
    merged = h5py.File(place, "w-", libver=("v110", "v110"))
    try:
        for parts in _in_order(dask_client, tasks, ahead):
            _append(merged, parts)
        merged.attrs.update(identity)  # last, so that an interrupted merge never opens as a result
    except BaseException:
        if isinstance(place, Path):
            place.unlink()
        raise
    finally:
        merged.close()
    return open_recording(place) if isinstance(place, Path) else Recording(h5py.File(place, "r"))
