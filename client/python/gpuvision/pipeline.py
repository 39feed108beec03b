"""The daemon's stages on arrays, in this process."""

import operator
from collections.abc import Sequence
from typing import cast

import numpy as np

from . import dlpack
from .closing import Closing
from .device_array import DeviceArray
from .errors import Refused
from .native import (
    CArray,
    Handle,
    Settings,
    call,
    describe,
    has_packed_rows,
    host_array,
    library,
    settings_text,
)
from .result import Result
from .wire import Array

RESULTS_ON_DEVICE = 1


def _packed(array: Array) -> Array:
    return array if has_packed_rows(array) else np.array(array, order="C")


def _fetched(given: object, name: str) -> Array:
    """In host memory, from wherever it lies."""
    on_gpu = not isinstance(given, np.ndarray) and dlpack.gpu_of(given) >= 0
    return host_array(DeviceArray.from_dlpack(given, name) if on_gpu else given, name)


class Pipeline(Closing):
    """The stages that the settings list: by default correlation, strain and any gauges.

    It follows one test, as the daemon does: each image starts from what the earlier ones showed. With
    `device_results` the arrays of its results are DeviceArrays. Any thread may call it.
    """

    def __init__(self, settings: Settings | None = None, *, device_results: bool = False) -> None:
        self._native = native = library()
        flags = RESULTS_ON_DEVICE if device_results else 0
        address = call(native.gpuvision_pipeline_new, settings_text(settings), flags)
        self._handle: Handle | None = Handle(address, native.gpuvision_pipeline_free)
        self.gpu: int = native.gpuvision_pipeline_gpu(self._handle)
        """The index of its GPU, or -1."""
        self._results_gpu = self.gpu if device_results else None

    @property
    def backend(self) -> str:
        return "cpu" if self.gpu < 0 else "cuda"

    def close(self) -> None:
        """Frees its memory and threads. Its results stay valid."""
        self._handle = None

    def _open_handle(self) -> Handle:
        if (handle := self._handle) is None:
            raise Refused("the pipeline is closed", "state")
        return handle

    def _image(self, given: object, name: str) -> tuple[CArray, Array]:
        """Its description, and the array that must live for as long as that is used."""
        if not isinstance(given, np.ndarray) and (
            isinstance(given, DeviceArray) or dlpack.gpu_of(given) >= 0
        ):
            given = device = DeviceArray.from_dlpack(given, name)
            layout = device.layout()
            if device.gpu in (-1, self.gpu) and has_packed_rows(layout):
                return describe(layout, device.gpu >= 0), layout
        array = _packed(host_array(given, name))
        return describe(array), array

    def _images(self, given: object, name: str) -> tuple[list[CArray], list[Array]]:
        """The same for one image, or for a tuple or list of two cameras' images."""
        is_pair = (
            isinstance(given, tuple | list) and len(given) == 2 and len(getattr(given[0], "shape", ())) > 1
        )
        views = [
            self._image(view, name) for view in (cast("Sequence[object]", given) if is_pair else [given])
        ]
        return [described for described, _ in views], [kept for _, kept in views]

    def reference(self, image: object, mask: object = None) -> None:
        """Begins a test. The non-zero pixels of a mask are specimen.

        With the setting stereo.calibration, each image is a pair: (camera 0's, camera 1's).
        """
        described, _kept = self._images(image, "reference")
        specimen = None
        if mask is not None:
            is_boolean = isinstance(mask, np.ndarray) and mask.dtype == bool
            specimen = _packed(_fetched(np.asarray(mask, np.uint8) if is_boolean else mask, "mask"))
        region = None if specimen is None else describe(specimen)
        takes = self._native.gpuvision_pipeline_reference, self._native.gpuvision_pipeline_reference_pair
        call(takes[len(described) - 1], self._open_handle(), *described, region)

    def process(self, image: object) -> Result:
        """Measures the test's next image."""
        described, _kept = self._images(image, "image")
        takes = self._native.gpuvision_pipeline_process, self._native.gpuvision_pipeline_process_pair
        address = call(takes[len(described) - 1], self._open_handle(), *described)
        return Result(Handle(address, self._native.gpuvision_result_free), self._results_gpu)


def correlate(
    reference: object,
    image: object,
    settings: Settings | None = None,
    *,
    mask: object = None,
    device_results: bool = False,
) -> Result:
    """The field of displacement and strain from one image to another."""
    with Pipeline(settings, device_results=device_results) as pipeline:
        pipeline.reference(reference, mask)
        return pipeline.process(image)


def sobel(image: object, settings: Settings | None = None, *, device_results: bool = False) -> Result:
    """The gradient's `magnitude`, and with the setting sobel.gradients `gx` and `gy`."""
    settings_text(settings)  # refuses what is no mapping
    with Pipeline({**(settings or {}), "pipeline": ["sobel"]}, device_results=device_results) as pipeline:
        return pipeline.process(image)


def nearest(
    query: object, train: object, metric: str = "ssd", k: int = 1, settings: Settings | None = None
) -> Result:
    """The `index` and `distance` of each query vector's k nearest train vectors, by sad, ssd or hamming."""
    try:
        count = max(min(operator.index(k), 2**31 - 1), -(2**31))
    except TypeError as error:
        raise Refused(f"k: must be a whole number, not {k!r}") from error
    fetched = _fetched(query, "query"), _fetched(train, "train")
    sets = [np.require(vectors, requirements=["C", "A"]) for vectors in fetched]
    native = library()
    arguments = (*map(describe, sets), str(metric).encode(), count, settings_text(settings))
    return Result(Handle(call(native.gpuvision_nearest, *arguments), native.gpuvision_result_free))
