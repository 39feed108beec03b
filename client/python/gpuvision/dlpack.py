"""Arrays in a GPU's memory, to and from other libraries by DLPack."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p, py_object
from typing import Any

import numpy as np

from .errors import Refused
from .native import MAX_RANK, TYPE_NUMBERS, array_at
from .wire import Array

CPU, CUDA = 1, 2
# The stream whose work the library waits for before it reads a GPU's memory.
LEGACY_DEFAULT_STREAM = 1
_KINDS = {0: "i", 1: "u", 2: "f"}
_OTHER_KINDS = {4: "bfloat", 5: "complex", 6: "bool"}


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _tensor_in(capsule: object) -> _Tensor:
    return _Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))


def gpu_of(source: Any) -> int:
    """The index of the CUDA device whose memory the object lies in, or -1."""
    if not hasattr(source, "__dlpack_device__"):
        return -1
    kind, index = source.__dlpack_device__()
    return int(index) if kind == CUDA else -1


def _dtype_of(tensor: _Tensor, name: str) -> np.dtype[Any]:
    for dtype in TYPE_NUMBERS:
        if (dtype.kind, 8 * dtype.itemsize, 1) == (_KINDS.get(tensor.code), tensor.bits, tensor.lanes):
            return dtype
    kind = f"{_OTHER_KINDS.get(tensor.code, f'DLPack code {tensor.code}, bits ')}{tensor.bits}"
    raise Refused(f"{name}: its type is {kind}, but must be an array of integers or of floats")


def borrow(source: Any, name: str) -> Array:
    """The source's memory as an array that keeps it alive. A GPU's must not be read through it."""
    capsule = source.__dlpack__(stream=LEGACY_DEFAULT_STREAM) if gpu_of(source) >= 0 else source.__dlpack__()
    tensor = _tensor_in(capsule)
    dtype, shape = _dtype_of(tensor, name), tuple(tensor.shape[: tensor.ndim])
    if len(shape) > MAX_RANK or 0 in shape:
        raise Refused(f"{name}: its shape is {list(shape)}, which is empty or has too many dimensions")
    strides = (
        tuple(step * dtype.itemsize for step in tensor.strides[: tensor.ndim]) if tensor.strides else None
    )
    # The capsule is left unclaimed, so it calls the producer's deleter when the array is gone.
    return array_at(tensor.data + tensor.byte_offset, shape, dtype, strides, capsule)


def lend(layout: Array, gpu: int) -> object:
    """A capsule of the GPU memory that the array lies over. NumPy makes it, for its deleter in C."""
    capsule = layout.__dlpack__()
    tensor = _tensor_in(capsule)
    tensor.device_type, tensor.device_id = CUDA, gpu
    return capsule
