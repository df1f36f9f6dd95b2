"""How the arrays of each library are read and made."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _results
from ._native import View

# A NumPy array or anything that converts to one, a CuPy array or a PyTorch tensor.
Array = Any
Shape = tuple[int, ...]


class UnsupportedArrayError(TypeError):
    """The array's type or rank is beyond Weft."""


class Library:
    """NumPy, and what the other libraries must provide."""

    def adopt(self, array: Array) -> Array:
        """The same values as an array that DLPack can describe, copied only if they must be."""
        array = np.asarray(array)
        kind = array.dtype
        if kind.char in "gG" or array.ndim > 6:
            raise UnsupportedArrayError(
                f"Weft takes up to 6 dimensions of up to complex128, not {array.ndim} of {kind}"
            )
        if kind.kind not in "biufc":
            return array.astype(np.float64)
        # The complex fields of a structure may be aligned, yet not a whole number of elements apart.
        flags = array.flags
        if kind.isnative and flags.aligned and (flags.forc or not any(step % kind.itemsize for step in array.strides)):
            return array
        return array.astype(kind.newbyteorder("="))

    def view(self, array: Array) -> View:
        return View(array)

    def is_writable(self, array: Array) -> bool:
        return bool(array.flags.writeable)

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        return _results.empty(shape, dtype)

    def roll(self, array: Array, shifts: Shape, axes: Shape) -> Array:
        return np.roll(array, shifts, axes)

    def permuted(self, array: Array, axes: Sequence[int]) -> Array:
        return array.transpose(axes)

    def to_bytes(self, array: Array) -> bytes:
        return bytes(array.tobytes())

    def stream(self, array: Array) -> int:
        """The caller's cudaStream_t on the array's GPU."""
        return 0

    def synchronize(self, array: Array) -> None:
        """Waits for that stream."""


class CuPy(Library):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def adopt(self, array: Array) -> Array:
        return array

    def view(self, array: Array) -> View:
        return View(array.__dlpack__(stream=-1))

    def is_writable(self, array: Array) -> bool:
        return True

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        with like.device:
            return self.cupy.empty(shape, dtype)

    def stream(self, array: Array) -> int:
        return int(self.cupy.cuda.get_current_stream(array.device.id).ptr)

    def synchronize(self, array: Array) -> None:
        with array.device:
            self.cupy.cuda.get_current_stream().synchronize()


class PyTorch(Library):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]

    def adopt(self, array: Array) -> Array:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise ValueError("Weft computes no gradients; detach the tensor, or call it under torch.no_grad()")
        # DLPack would show the values before a pending conjugation or negation.
        return array.resolve_conj().resolve_neg() if array.is_conj() or array.is_neg() else array

    def view(self, array: Array) -> View:
        return View(self.torch.to_dlpack(array))

    def is_writable(self, array: Array) -> bool:
        return not array.requires_grad

    def empty(self, like: Array, shape: Shape, dtype: str) -> Array:
        return like.new_empty(shape, dtype=getattr(self.torch, dtype))

    def roll(self, array: Array, shifts: Shape, axes: Shape) -> Array:
        return array.roll(shifts, axes)

    def permuted(self, array: Array, axes: Sequence[int]) -> Array:
        return array.permute(axes)

    def to_bytes(self, array: Array) -> bytes:
        return super().to_bytes(array.numpy(force=True))

    def stream(self, array: Array) -> int:
        # The public way makes a Stream, which takes longer than all the rest of a call.
        return int(self.torch._C._cuda_getCurrentRawStream(array.get_device())) if array.is_cuda else 0

    def synchronize(self, array: Array) -> None:
        if array.is_cuda:
            self.torch.cuda.current_stream(array.get_device()).synchronize()


@functools.cache
def _library_of(kind: type) -> Library:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    return CuPy() if "cupy" in packages else PyTorch() if "torch" in packages else Library()


class Operand:
    """An array with its library and its view."""

    __slots__ = ("array", "library", "view")

    def __init__(self, array: Array) -> None:
        self.library = library = _library_of(array.__class__)
        self.array = array = library.adopt(array)
        self.view = library.view(array)

    @classmethod
    def of_output(cls, array: Array) -> "Operand":
        operand = cls(array)
        if operand.array is not array or not operand.library.is_writable(array):
            raise ValueError("the output must be a writable, aligned array of native numbers")
        return operand

    def empty(self, shape: Shape, dtype: str, order: Shape = ()) -> "Operand":
        """A new array of the same library, on the same device. `order` lists its axes from the slowest, if not C's."""
        made = Operand.__new__(Operand)
        made.library = library = self.library
        array = library.empty(self.array, tuple(shape[axis] for axis in order) if order else shape, dtype)
        made.array = array = library.permuted(array, [*map(order.index, range(len(order)))]) if order else array
        made.view = library.view(array)
        return made

    def stream(self) -> int:
        return self.library.stream(self.array)

    def settled(self) -> View:
        """The view, once the caller's work on the array is done."""
        self.library.synchronize(self.array)
        return self.view

    @property
    def order(self) -> Shape:
        """As `empty` takes it. Axes of one element, and those that are broadcast, keep their places."""
        shape, strides = self.view.shape, self.view.strides
        moving = [axis for axis, extent in enumerate(shape) if extent > 1 and strides[axis] != 0]
        ranked = iter(sorted(moving, key=lambda axis: -abs(strides[axis])))
        order = tuple(next(ranked) if axis in moving else axis for axis in range(len(shape)))
        return () if order == tuple(range(len(shape))) else order

    @property
    def is_complex(self) -> bool:
        return self.view.dtype.startswith("complex")

    @property
    def is_single_in_scipy(self) -> bool:
        return self.view.dtype in ("float16", "float32", "complex64")


def floating_type(*, single: bool, complex: bool) -> str:
    return (("float64", "complex128"), ("float32", "complex64"))[single][complex]
