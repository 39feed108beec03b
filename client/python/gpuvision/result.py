"""What the library's calls return."""

import functools
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .device_array import DeviceArray
from .native import DTYPES, Handle, array_at, library
from .plotting import plot_field
from .probes import Probe, probes_of
from .wire import Array, field_coordinates

# Where a name is looked for first.
TOPICS = ("field", "gauges", "matches", "sobel", "nearest")


class Result(Mapping[str, Any]):
    """`result[name]` is the array of that name, or else the header's member, as in a daemon's message.

    With several topics, a name is sought in field, gauges, matches and sobel, in that order, and
    `result.topics["gauges"]` is that topic alone. The arrays are the result's own.
    """

    def __init__(self, handle: Handle, gpu: int | None = None, only: str | None = None) -> None:
        """`gpu` is None for NumPy arrays, and else where DeviceArrays lie."""
        self._handle, self._gpu, self._only = handle, gpu, only
        self._made: dict[str, Array | DeviceArray] = {}

    @functools.cached_property
    def _headers(self) -> dict[str, dict[str, Any]]:
        headers = json.loads(library().gpuvision_result_json(self._handle))
        order = [self._only] if self._only else [*TOPICS, *headers]
        return {topic: headers[topic] for topic in order if topic in headers}

    @property
    def topic(self) -> str:
        return next(iter(self._headers))

    @property
    def topics(self) -> dict[str, "Result"]:
        return {topic: Result(self._handle, self._gpu, topic) for topic in self._headers}

    @functools.cached_property
    def header(self) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for header in self._headers.values():
            merged = header | merged
        return merged

    @property
    def arrays(self) -> dict[str, Any]:
        listed = [
            (topic, entry["name"]) for topic, header in self._headers.items() for entry in header["arrays"]
        ]
        return {name: self._array(name, topic) for topic, name in listed}

    def _array(self, name: str, *topics: str) -> Array | DeviceArray | None:
        """From the first of these topics that has it. Only what is asked for is made."""
        for topic in () if name in self._made else topics:
            if found := library().gpuvision_result_array(self._handle, topic.encode(), name.encode()):
                held = found[0]
                array = array_at(
                    held.data, tuple(held.shape[: held.rank]), DTYPES[held.type], None, self._handle
                )
                self._made[name] = array if self._gpu is None else DeviceArray.over(array, self._gpu)
                break
        return self._made.get(name)

    def __getitem__(self, name: str) -> Any:
        topics = (self._only,) if self._only else TOPICS
        array = self._array(name, *topics) if isinstance(name, str) else None
        if array is not None:
            return array
        return self.header[name] if name in self.header else self.arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.header | self.arrays)

    def __len__(self) -> int:
        return len(self.header | self.arrays)

    def __repr__(self) -> str:
        return f"<Result {'+'.join(self._headers)} arrays={list(self.arrays)}>"

    def __reduce__(self) -> Any:
        """It is pickled as a plain dictionary, which needs no library."""
        return dict, (self.header | {name: np.asarray(array) for name, array in self.arrays.items()},)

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
