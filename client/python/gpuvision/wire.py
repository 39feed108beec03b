"""The wire format: a JSON header, then one part for each array that the header lists."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import zmq
from numpy.typing import ArrayLike, NDArray

from .errors import Error
from .plotting import plot_field
from .probes import Probe, probes_of

Array = NDArray[Any]

VERSION = 1
# What the values of a `status` array mean.
STATUS_NAMES = ("ok", "masked", "no_texture", "out_of_view", "not_converged", "low_correlation", "outlier")


class Message(Mapping[str, Any]):
    """A result or a reply. `message[name]` is the array of that name, or else the header's member.

    The arrays are views of the bytes that were received, and keep them alive.
    """

    def __init__(self, parts: Sequence[zmq.Frame], topic: str = "") -> None:
        self.topic = topic
        self.header: dict[str, Any] = json.loads(parts[0].bytes)
        if topic and self.header.get("version") != VERSION:
            raise Error(f"the daemon sends format version {self.header.get('version')}, not {VERSION}")
        self.arrays: dict[str, Array] = {
            entry["name"]: np.frombuffer(part.buffer, entry["dtype"]).reshape(entry["shape"])
            for entry, part in zip(self.header.get("arrays", ()), parts[1:], strict=True)
        }
        self.missed = 0
        """Frames between this topic's previous message and this one."""

    def __getitem__(self, name: str) -> Any:
        return self.arrays[name] if name in self.arrays else self.header[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.header | self.arrays)

    def __len__(self) -> int:
        return len(self.header | self.arrays)

    def __repr__(self) -> str:
        return f"<Message {self.topic} seq={self.header.get('seq')} arrays={list(self.arrays)}>"

    @property
    def time_ns(self) -> int:
        """When the frame was taken, in nanoseconds since 1970 on the daemon's clock."""
        return int(self.header["time_ns"])

    @property
    def probes(self) -> dict[str, Probe]:
        """Those of the setting `probes`, by name."""
        return probes_of(self.header, self.arrays)

    def coordinates(self) -> tuple[Array, Array]:
        """The x and y of each point of a field, in pixels of the reference."""
        return field_coordinates(self.header, self.arrays)

    def plot(self, name: str | None = None, *, image: object = None, axes: Any = None, **style: Any) -> Any:
        """Draws one of a field's arrays with Matplotlib; see `gpuvision.plotting.plot_field`."""
        return plot_field(self.header, self.arrays, name, image=image, axes=axes, **style)


def field_coordinates(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> tuple[Array, Array]:
    """The arrays of points come first, whichever of them there are."""
    return grid_coordinates(header["grid"], next(iter(arrays.values())).shape)


def grid_coordinates(grid: Mapping[str, Any], shape: Sequence[int]) -> tuple[Array, Array]:
    rows, columns = np.indices(shape)
    return grid["x0"] + grid["step"] * columns, grid["y0"] + grid["step"] * rows


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def to_json(value: object) -> str:
    """Strict JSON, in which NumPy's values and paths may stand."""
    return json.dumps(value, default=_plain, allow_nan=False)


def encode(header: Mapping[str, Any], arrays: Mapping[str, ArrayLike]) -> list[Any]:
    """The parts to send. Arrays of any order, stride and byte order become C-ordered and little-endian."""
    given = [np.asarray(array) for array in arrays.values()]
    parts = [np.ascontiguousarray(array, array.dtype.newbyteorder("<")) for array in given]
    listed = [
        {"name": name, "dtype": part.dtype.str, "shape": part.shape}
        for name, part in zip(arrays, parts, strict=True)
    ]
    return [to_json({**header, "arrays": listed} if listed else header).encode(), *parts]
