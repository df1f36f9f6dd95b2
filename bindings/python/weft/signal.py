"""The convolutions of scipy.signal, with the same signatures and a `boundary`.

`boundary` is how the first array continues past its edges: zero, nearest, reflect, mirror or wrap, as in scipy.ndimage.
"""

from . import _native
from ._arguments import Integers, integers, resolve_axes
from ._arrays import Array, Operand, Shape, floating_type
from ._plans import Plan, convolution_planner
from ._runtime import idle_plans

__all__ = ["correlate", "fftconvolve", "oaconvolve"]


def _result_shape(shape: Shape, taps: Shape, mode: str, axes: Shape) -> Shape:
    """The messages hold the phrases of SciPy's that programs match on."""
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"acceptable mode flags are 'valid', 'same', or 'full', not {mode!r}")
    try:
        return _native.convolution_shape(shape, taps, mode, axes)
    except ValueError as error:
        cause = str(error)
    if cause.startswith("mode valid"):
        cause = "For 'valid' mode, one must be at least as large as the other in every dimension"
    raise ValueError(f"incompatible shapes for in1 and in2: {shape} and {taps}. {cause}")


def _filter(in1: Array, in2: Array, correlates: bool, mode: str, boundary: str, axes: Shape | None) -> Array:
    x, kernel = Operand(in1), Operand(in2)
    key = (correlates, mode, boundary, axes, x.view.layout, kernel.view.layout)
    plan = idle_plans.pop(key, None)
    if plan is None:
        shape, taps = x.view.shape, kernel.view.shape
        single = x.is_single_in_scipy and kernel.is_single_in_scipy
        dtype = floating_type(single=single, complex=x.is_complex or kernel.is_complex)
        if len(shape) != len(taps):
            raise ValueError("in1 and in2 should have the same dimensionality")
        if not shape:
            return _filter(x.array[None], kernel.array[None], correlates, mode, boundary, None)[0]
        if 0 in shape + taps:
            return x.library.empty(x.array, (0,), dtype)
        if axes == ():
            raise ValueError("when provided, axes cannot be empty")
        along = resolve_axes(axes or (), len(shape))
        result = _result_shape(shape, taps, mode, along)
        plan = Plan(x, result, dtype, convolution_planner(kernel, correlates, mode, boundary, along))
    else:
        plan._native.set_kernel(kernel.view, kernel.stream())
    out = plan._apply(x)
    idle_plans[key] = plan
    return out


def fftconvolve(in1: Array, in2: Array, mode: str = "full", axes: Integers = None, *, boundary: str = "zero") -> Array:
    """As scipy.signal.fftconvolve. The result is of the same kind as `in1`, on the same device."""
    return _filter(in1, in2, False, mode, boundary, integers(axes, "axes"))


def oaconvolve(in1: Array, in2: Array, mode: str = "full", axes: Integers = None, *, boundary: str = "zero") -> Array:
    """The same as `fftconvolve`, since the planner cuts tiles wherever they are faster."""
    return _filter(in1, in2, False, mode, boundary, integers(axes, "axes"))


def correlate(in1: Array, in2: Array, mode: str = "full", method: str = "auto", *, boundary: str = "zero") -> Array:
    """As scipy.signal.correlate, but always by transforms, so that integers give floating-point results."""
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"{method!r} is no method; choose from auto, direct, fft")
    return _filter(in1, in2, True, mode, boundary, None)
