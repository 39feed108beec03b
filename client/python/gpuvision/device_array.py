"""An image or a stack of them in the back end's memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import dlpack
from .errors import Refused
from .native import (
    Handle,
    Layout,
    Settings,
    address_of,
    array_at,
    call,
    has_packed_rows,
    host_array,
    library,
    settings_text,
)
from .wire import Array

PITCH_ALIGNMENT = 256


def _row_axis(shape: tuple[int, ...]) -> int:
    """The axis that counts an image's rows. A last axis of 3 is a pixel's colours."""
    return len(shape) - (3 if len(shape) > 2 and shape[-1] == 3 else 2)


def _pitched_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    strides, step = [], itemsize
    for axis in reversed(range(len(shape))):
        if axis == _row_axis(shape):
            step = -(-step // PITCH_ALIGNMENT) * PITCH_ALIGNMENT
        strides.append(step)
        step *= shape[axis]
    return tuple(reversed(strides))


def _images(layout: Array, host: Array) -> Iterator[tuple[Array, Array]]:
    """Matching parts of the two, each of rows at one pitch where the layout allows."""
    if layout.ndim <= 2 or has_packed_rows(layout):
        yield layout, host
    else:
        for index in range(len(layout)):
            yield from _images(layout[index], host[index])


def _copy(gpu: int, to: Array, source: Array) -> None:
    """Between arrays of one shape that have packed rows."""
    rows = 1 if to.flags.c_contiguous and source.flags.c_contiguous else len(to)
    row_bytes = to.nbytes // rows
    ends = [
        (address_of(end), row_bytes if end.flags.c_contiguous else end.strides[0]) for end in (to, source)
    ]
    call(library().gpuvision_copy, gpu, *ends[0], *ends[1], row_bytes, rows)


def _gather(gpu: int, layout: Array) -> Array:
    """For any strides: all the bytes that the layout spans are fetched, and then picked from."""
    reaches = [(length - 1) * stride for length, stride in zip(layout.shape, layout.strides, strict=True)]
    before = -sum(reach for reach in reaches if reach < 0)
    span = np.empty(sum(map(abs, reaches)) + layout.itemsize, np.uint8)
    _copy(gpu, span, array_at(address_of(layout) - before, span.shape, span.dtype, None, layout).view(Layout))
    return np.ndarray(layout.shape, layout.dtype, span.data, before, layout.strides)


class DeviceArray:
    """[height, width], [height, width, 3], or a stack of either, with rows padded to 256 bytes.

    It is a copy of a host array, in a GPU's memory or on the CPU back end in ordinary pages. An array that is
    on a GPU already is shared instead. Indexing with integers and slices gives views.
    """

    _layout: Array  # lies over the memory, which on a GPU cannot be read through it
    _source: Any  # the other library's array, if the memory is that one's
    gpu: int
    """The index of the GPU, or -1."""

    def __init__(self, array: object, settings: Settings | None = None) -> None:
        if isinstance(array, DeviceArray) or dlpack.gpu_of(array) >= 0:
            vars(self).update(vars(DeviceArray.from_dlpack(array)))
            return
        host = host_array(array, "array")
        if host.ndim < 2 or host.size == 0:
            raise Refused(f"array: its shape is {list(host.shape)}, but an image has a height and a width")
        strides = _pitched_strides(host.shape, host.itemsize)
        native = library()
        address = call(native.gpuvision_memory_new, settings_text(settings), len(host) * strides[0])
        memory = Handle(address, native.gpuvision_memory_free)
        data = native.gpuvision_memory_data(memory)
        self._layout = array_at(data, host.shape, host.dtype, strides, memory).view(Layout)
        self._source, self.gpu = None, native.gpuvision_memory_gpu(memory)
        for part, values in _images(self._layout, np.ascontiguousarray(host)):
            _copy(self.gpu, part, values)

    @classmethod
    def over(cls, layout: Array, gpu: int, source: object = None) -> "DeviceArray":
        """For this package: the memory that `layout` lies over, on that GPU or for -1 the host."""
        made = cls.__new__(cls)
        made._layout, made.gpu, made._source = layout.view(Layout), gpu, source
        return made

    @classmethod
    def from_dlpack(cls, source: Any, name: str = "array") -> "DeviceArray":
        """Shares the memory of a PyTorch, CuPy, NumPy or other array."""
        if isinstance(source, DeviceArray):
            return source
        if not hasattr(source, "__dlpack__"):
            raise Refused(f"{name}: a {type(source).__name__} does not support DLPack")
        return cls.over(dlpack.borrow(source, name), dlpack.gpu_of(source), source)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._layout.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._layout.dtype

    @property
    def ndim(self) -> int:
        return self._layout.ndim

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
        return self._layout.strides

    @property
    def pitch(self) -> int:
        """The bytes from one row of an image to the next."""
        return self.strides[_row_axis(self.shape)] if self.ndim >= 2 else self._layout.nbytes

    @property
    def address(self) -> int:
        return address_of(self._layout)

    def __len__(self) -> int:
        return len(self._layout)

    def __repr__(self) -> str:
        return (
            f"<DeviceArray {self.shape} {self.dtype} on {'the CPU' if self.gpu < 0 else f'GPU {self.gpu}'}>"
        )

    def __reduce__(self) -> Any:
        return DeviceArray, (self.numpy(),)

    def __getitem__(self, index: Any) -> "DeviceArray":
        parts = index if isinstance(index, tuple) else (index,)
        for part in parts:
            if isinstance(part, bool) or not (isinstance(part, int | np.integer | slice) or part is Ellipsis):
                raise TypeError(f"a DeviceArray takes integers and slices, not a {type(part).__name__}")
        # With an ellipsis NumPy always gives a view, and never reads an element.
        return self.over(self._layout[parts if Ellipsis in parts else (*parts, ...)], self.gpu, self._source)

    def layout(self) -> Array:
        """For this package: the layout, once the memory's own library has ordered its work before ours."""
        if self._source is not None and self.gpu >= 0:
            self._source.__dlpack__(stream=dlpack.LEGACY_DEFAULT_STREAM)
        return self._layout

    def numpy(self) -> Array:
        """A copy in host memory."""
        layout = self.layout()
        host = np.empty(layout.shape, layout.dtype)
        for part, values in _images(layout, host) if host.size else ():
            if has_packed_rows(part):
                _copy(self.gpu, values, part)
            else:
                values[...] = _gather(self.gpu, part)
        return host

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a DeviceArray becomes a NumPy array only as a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (dlpack.CPU, 0) if self.gpu < 0 else (dlpack.CUDA, self.gpu)

    def __dlpack__(self, *, stream: Any = None, **options: Any) -> Any:
        if any(stride < 0 for stride in self.strides):
            raise BufferError("a view that runs backwards cannot be shared; take its numpy()")
        if self.gpu < 0:
            return self._layout.__dlpack__(**options)
        device = options.get("dl_device") or self.__dlpack_device__()
        if options.get("copy") or tuple(device) != self.__dlpack_device__():
            raise BufferError("a DeviceArray is shared where it lies; numpy() gives a copy")
        layout = self.layout()
        # The library's own work is done when its calls return, so only another library's can be pending.
        if self._source is not None and stream != -1:
            call(library().gpuvision_copy, self.gpu, None, 0, None, 0, 0, 0)
        return dlpack.lend(layout, self.gpu)
