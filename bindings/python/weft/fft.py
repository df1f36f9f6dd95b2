"""The functions of scipy.fft, with the same signatures. The module is also a backend for `scipy.fft.set_backend`.

`workers` is accepted and has no effect: `weft.configure` chooses the devices.
"""

import operator
import os
import sys
from collections.abc import Callable
from typing import Any, Protocol

from numpy.fft import fftfreq, rfftfreq

from ._arguments import Integers, integers
from ._arrays import Array, Operand, Shape, UnsupportedArrayError
from ._transforms import transform

__all__ = [  # noqa: RUF022
    "fft", "ifft", "rfft", "irfft", "hfft", "ihfft",
    "fft2", "ifft2", "rfft2", "irfft2", "hfft2", "ihfft2",
    "fftn", "ifftn", "rfftn", "irfftn", "hfftn", "ihfftn",
    "dct", "idct", "dst", "idst", "dctn", "idctn", "dstn", "idstn",
    "fht", "ifht", "fhtoffset", "next_fast_len", "prev_fast_len",
    "fftshift", "ifftshift", "fftfreq", "rfftfreq",
]  # fmt: skip


class _OneAxis(Protocol):
    def __call__(
        self, x: Array, n: int | None = None, axis: int = -1, norm: str | None = None, overwrite_x: bool = False,
        workers: int | None = None, *, plan: None = None,
    ) -> Array: ...  # fmt: skip


class _ManyAxes(Protocol):
    def __call__(
        self, x: Array, s: Integers = None, axes: Integers = ..., norm: str | None = None, overwrite_x: bool = False,
        workers: int | None = None, *, plan: None = None,
    ) -> Array: ...  # fmt: skip


class _TypedOneAxis(Protocol):
    def __call__(
        self, x: Array, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None,
        overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    ) -> Array: ...  # fmt: skip


class _TypedManyAxes(Protocol):
    def __call__(
        self, x: Array, type: int = 2, s: Integers = None, axes: Integers = None, norm: str | None = None,
        overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    ) -> Array: ...  # fmt: skip


_transforms: dict[str, Callable[..., Array]] = {}


def _register(name: str, function: Callable[..., Array]) -> None:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"As scipy.fft.{name}. The result is of the same kind as `x`, on the same device."
    _transforms[name] = function


def _check(workers: int | None, plan: None = None) -> None:
    if plan is not None:
        raise NotImplementedError("Passing a precomputed plan is not supported; see weft.plan_fft")
    if workers is not None and (workers == 0 or workers < -(os.cpu_count() or 1)):
        raise ValueError("workers must not be zero" if workers == 0 else f"workers value out of range: {workers}")


def _length(n: int | None) -> Shape | None:
    if n is None:
        return None
    if n < 1:
        raise ValueError(f"invalid number of data points ({n}) specified")
    return (operator.index(n),)


def _one_axis(kind: str) -> _OneAxis:
    def function(
        x: Array, n: int | None = None, axis: int = -1, norm: str | None = None, overwrite_x: bool = False,
        workers: int | None = None, *, plan: None = None,
    ) -> Array:  # fmt: skip
        _check(workers, plan)
        return transform(kind, x, _length(n), (operator.index(axis),), norm, overwrite_x)

    _register(kind, function)
    return function


def _many_axes(kind: str, default_axes: Shape | None = None) -> _ManyAxes:
    def function(
        x: Array, s: Integers = None, axes: Integers = default_axes, norm: str | None = None, overwrite_x: bool = False,
        workers: int | None = None, *, plan: None = None,
    ) -> Array:  # fmt: skip
        _check(workers, plan)
        return transform(kind, x, integers(s, "shape"), integers(axes, "axes"), norm, overwrite_x)

    _register(kind + ("n" if default_axes is None else "2"), function)
    return function


def _typed_one_axis(kind: str) -> _TypedOneAxis:
    def function(
        x: Array, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None,
        overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    ) -> Array:  # fmt: skip
        _check(workers)
        return transform(kind, x, _length(n), (operator.index(axis),), norm, False, type, orthogonalize)

    _register(kind, function)
    return function


def _typed_many_axes(kind: str) -> _TypedManyAxes:
    def function(
        x: Array, type: int = 2, s: Integers = None, axes: Integers = None, norm: str | None = None,
        overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None,
    ) -> Array:  # fmt: skip
        _check(workers)
        return transform(kind, x, integers(s, "shape"), integers(axes, "axes"), norm, False, type, orthogonalize)

    _register(kind + "n", function)
    return function


_FOURIER = ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
fft, ifft, rfft, irfft, hfft, ihfft = map(_one_axis, _FOURIER)
fft2, ifft2, rfft2, irfft2, hfft2, ihfft2 = (_many_axes(kind, (-2, -1)) for kind in _FOURIER)
fftn, ifftn, rfftn, irfftn, hfftn, ihfftn = map(_many_axes, _FOURIER)
dct, idct, dst, idst = map(_typed_one_axis, ("dct", "idct", "dst", "idst"))
dctn, idctn, dstn, idstn = map(_typed_many_axes, ("dct", "idct", "dst", "idst"))


def _rolled(array: Array, axes: Integers, sign: int) -> Array:
    x = Operand(array)
    along = tuple(range(x.array.ndim)) if axes is None else integers(axes, "axes") or ()
    return x.library.roll(x.array, tuple(sign * (x.array.shape[axis] // 2) for axis in along), along)


def fftshift(x: Array, axes: Integers = None) -> Array:
    """Moves frequency 0 to the middle."""
    return _rolled(x, axes, 1)


def ifftshift(x: Array, axes: Integers = None) -> Array:
    """Undoes `fftshift`."""
    return _rolled(x, axes, -1)


def _from_scipy(name: str, *arguments: object) -> Any:
    """SciPy's own function, with any transforms in it done by Weft. Importing SciPy is slow, so it waits until here."""
    import scipy.fft

    with scipy.fft.set_backend(sys.modules[__name__]):
        return getattr(scipy.fft, name)(*arguments)


def fht(a: Array, dln: float, mu: float, offset: float = 0.0, bias: float = 0.0) -> Array:
    return _from_scipy("fht", a, dln, mu, offset, bias)


def ifht(A: Array, dln: float, mu: float, offset: float = 0.0, bias: float = 0.0) -> Array:
    return _from_scipy("ifht", A, dln, mu, offset, bias)


def fhtoffset(dln: float, mu: float, initial: float = 0.0, bias: float = 0.0) -> float:
    return float(_from_scipy("fhtoffset", dln, mu, initial, bias))


def next_fast_len(target: int, real: bool = False) -> int:
    return int(_from_scipy("next_fast_len", target, real))


def prev_fast_len(target: int, real: bool = False) -> int:
    return int(_from_scipy("prev_fast_len", target, real))


__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What is beyond Weft goes on to SciPy's next backend."""
    function = _transforms.get(method.__name__)
    try:
        return NotImplemented if function is None else function(*args, **kwargs)
    except UnsupportedArrayError:
        return NotImplemented
