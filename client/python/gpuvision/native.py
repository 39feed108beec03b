"""Finds libgpuvision, and declares its C interface to ctypes, which releases the GIL for each call."""

import ctypes
import functools
import shutil
from collections.abc import Mapping
from ctypes import POINTER, c_bool, c_char, c_char_p, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from .errors import Error, Refused
from .wire import Array, to_json

Settings = Mapping[str, Any]

LIBRARY = "libgpuvision.so.0"
# In the order of gpuvision_type.
DTYPES = [np.dtype(name) for name in ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8")]
TYPE_NUMBERS = {dtype: number for number, dtype in enumerate(DTYPES)}
MAX_RANK = 4


class CError(ctypes.Structure):
    _fields_ = (("code", c_char * 16), ("message", c_char * 496))


class CArray(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int),
        ("rank", c_int),
        ("shape", c_size_t * MAX_RANK),
        ("pitch", c_size_t),
        ("on_gpu", c_bool),
    )


_ARRAY, _ERROR = POINTER(CArray), POINTER(CError)
# Each function's result, and then its arguments.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "result_free": (None, c_void_p),
    "result_array": (_ARRAY, c_void_p, c_char_p, c_char_p),
    "result_json": (c_char_p, c_void_p),
    "pipeline_new": (c_void_p, c_char_p, c_uint, _ERROR),
    "pipeline_free": (None, c_void_p),
    "pipeline_gpu": (c_int, c_void_p),
    "pipeline_reference": (c_bool, c_void_p, _ARRAY, _ARRAY, _ERROR),
    "pipeline_reference_pair": (c_bool, c_void_p, _ARRAY, _ARRAY, _ARRAY, _ERROR),
    "pipeline_process_pair": (c_void_p, c_void_p, _ARRAY, _ARRAY, _ERROR),
    "pipeline_process": (c_void_p, c_void_p, _ARRAY, _ERROR),
    "nearest": (c_void_p, _ARRAY, _ARRAY, c_char_p, c_int, c_char_p, _ERROR),
    "memory_new": (c_void_p, c_char_p, c_size_t, _ERROR),
    "memory_free": (None, c_void_p),
    "memory_data": (c_void_p, c_void_p),
    "memory_gpu": (c_int, c_void_p),
    "copy": (c_bool, c_int, c_void_p, c_size_t, c_void_p, c_size_t, c_size_t, c_size_t, _ERROR),
}


def find_library() -> Path:
    """The wheel's own, or else that of the installation or build that gpuvisiond on the PATH belongs to."""
    folders = [Path(__file__).parent]
    if daemon := shutil.which("gpuvisiond"):
        programs = Path(daemon).resolve().parent
        folders += [programs, programs.parent / "lib"]
    for folder in folders:
        if (folder / LIBRARY).is_file():
            return folder / LIBRARY
    raise Error(
        f"{LIBRARY} was not found: install the wheel that `make wheel` writes, "
        "or have an installed gpuvisiond on the PATH"
    )


@functools.cache
def library() -> ctypes.CDLL:
    path = find_library()
    try:
        loaded = ctypes.CDLL(str(path))
        for name, (result, *arguments) in _FUNCTIONS.items():
            function = getattr(loaded, f"gpuvision_{name}")
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise Error(f"{path} cannot be used: {error}") from error
    return loaded


def call(function: Any, *arguments: object) -> Any:
    """Calls a function whose last argument is its error, and raises that."""
    error = CError()
    result = function(*arguments, error)
    if not result:
        raise Refused(error.message.decode(errors="replace"), error.code.decode())
    return result


class Handle:
    """Frees an object of the library once nothing refers to it, and so never during a call that uses it."""

    __slots__ = ("_as_parameter_", "_free")

    def __init__(self, address: int, free: Any) -> None:
        self._as_parameter_, self._free = c_void_p(address), free

    def __del__(self) -> None:
        self._free(self._as_parameter_)

    def __reduce__(self) -> Any:
        raise TypeError("this holds memory of libgpuvision, which cannot be pickled or copied")


class _Span:
    def __init__(self, interface: dict[str, Any], owner: object) -> None:
        self.__array_interface__, self.owner = interface, owner


def array_at(
    address: int,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    strides: tuple[int, ...] | None,
    owner: object,
) -> Array:
    """An array over memory that `owner` keeps alive. Nothing is read, so the memory may be a GPU's."""
    interface = {"version": 3, "data": (address, False), "shape": shape, "typestr": dtype.str}
    return np.asarray(_Span({**interface, "strides": strides}, owner))


class Layout(np.ndarray):  # type: ignore[type-arg,unused-ignore]
    """An array that only says where elements lie. A debugger that shows it must not read them."""

    def __repr__(self) -> str:
        return f"<Layout {self.shape} {self.dtype} at {self.ctypes.data:#x}>"

    __str__ = __repr__


def address_of(array: Array) -> int:
    return array.ctypes.data


def settings_text(settings: Settings | None) -> bytes | None:
    if settings is None:
        return None
    if not isinstance(settings, Mapping):
        raise Refused(f"settings: must be a mapping, not a {type(settings).__name__}")
    for key, value in settings.items():
        try:
            to_json(value)
        except (TypeError, ValueError) as error:
            raise Refused(f"{key}: {error}") from error
    return to_json(dict(settings)).encode()


def host_array(given: object, name: str) -> Array:
    """As a NumPy array of a type that the library knows, copied only if its bytes must change."""
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise Refused(f"{name}: it is no array: {error}") from error
    if array.dtype not in TYPE_NUMBERS:
        if array.dtype.newbyteorder("=") not in TYPE_NUMBERS:
            kind = type(given).__name__ if array.ndim == 0 else array.dtype
            raise Refused(f"{name}: its type is {kind}, but must be an array of integers or of floats")
        array = array.astype(array.dtype.newbyteorder("="))
    if array.ndim > MAX_RANK:
        raise Refused(f"{name}: its shape is {list(array.shape)}, which has more than {MAX_RANK} dimensions")
    return array


def has_packed_rows(array: Array) -> bool:
    """Whether only the first axis has gaps, and runs forwards."""
    if array.flags.c_contiguous:
        return array.flags.aligned
    row = array[:1]
    return (
        array.ndim > 1 and array.flags.aligned and row.flags.c_contiguous and array.strides[0] >= row.nbytes
    )


def describe(array: Array, on_gpu: bool = False) -> CArray:
    """Of an array with packed rows, which must outlive the description."""
    pitch = 0 if array.flags.c_contiguous else array.strides[0]
    return CArray(address_of(array), TYPE_NUMBERS[array.dtype], array.ndim, array.shape, pitch, on_gpu)
