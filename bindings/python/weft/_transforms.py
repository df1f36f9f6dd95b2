"""Turns a call in the manner of scipy.fft into a plan."""

from typing import NamedTuple

from . import _native
from ._arguments import resolve_axes
from ._arrays import Array, Operand, Shape, floating_type
from ._plans import Plan
from ._runtime import idle_plans

_TO_REAL = ("irfft", "hfft")
_FROM_REAL = ("rfft", "ihfft")
_TRIGONOMETRIC = ("dct", "idct", "dst", "idst")
_OPPOSITE_NORM = {"backward": "forward", "forward": "backward"}
# cuFFT needs columns of this length as rows, and turning them back would be one more trip.
_SHORTEST_TURNED = 100


class Call(NamedTuple):
    kind: str
    lengths: Shape | None
    axes: Shape | None
    norm: str | None
    may_overwrite: bool
    type: int
    orthogonalize: bool | None


def _axes_and_lengths(call: Call, shape: Shape) -> tuple[Shape, Shape]:
    """The lengths are those of the real side, if there is one."""
    axes, lengths = call.axes, call.lengths
    if axes is None:
        if len(lengths or ()) > len(shape):
            raise ValueError("shape requires more axes than are present")
        axes = tuple(range(0 if lengths is None else -len(lengths), len(shape) if lengths is None else 0))
    axes = resolve_axes(axes, len(shape))
    if lengths is None:
        lengths = tuple(shape[axis] for axis in axes)
        if axes and call.kind in _TO_REAL:
            lengths = (*lengths[:-1], 2 * lengths[-1] - 2)
    elif len(lengths) == len(axes):
        lengths = tuple(shape[axis] if n == -1 else n for axis, n in zip(axes, lengths, strict=True))
    else:
        raise ValueError("when given, axes and shape arguments have to be of the same length")
    if min(lengths, default=1) < 1:
        raise ValueError(f"invalid number of data points ({list(lengths)}) specified")
    return axes, lengths


def _append(steps: _native.Steps, call: Call, axes: Shape, norm: str, real_length: int) -> None:
    if call.kind in _TRIGONOMETRIC:
        getattr(steps, call.kind)(call.type, axes, norm, call.orthogonalize)
    elif call.kind == "hfft":
        steps.conjugate().irfft(axes, _OPPOSITE_NORM.get(norm, norm), real_length)
    elif call.kind == "ihfft":
        steps.rfft(axes, _OPPOSITE_NORM.get(norm, norm)).conjugate()
    elif call.kind == "irfft":
        steps.irfft(axes, norm, real_length)
    else:
        getattr(steps, call.kind)(axes, norm)


def _result_order(x: Operand, axes: Shape, lengths: Shape, is_plain: bool) -> Shape:
    """SciPy's results are in C order. Those of CuPy and PyTorch have no fixed order, so a GPU takes the cheapest."""
    if x.view.gpu < 0:
        return ()
    if not is_plain or len(axes) > 1 or lengths[0] < _SHORTEST_TURNED:
        return x.order
    return (*(axis for axis in x.order or range(len(x.view.shape)) if axis != axes[0]), axes[0])


def _plan(call: Call, x: Operand) -> tuple[Plan, bool] | Array:
    """Also whether the plan is in place. Where there is nothing to compute, it returns the result itself."""
    shape, kind = x.view.shape, call.kind
    norm = "backward" if call.norm is None else call.norm
    axes, lengths = _axes_and_lengths(call, shape)
    if kind in _FROM_REAL and x.is_complex:
        raise TypeError(f"{kind} needs a real sequence, not {x.view.dtype}")
    if not axes:
        if kind in _TO_REAL + _FROM_REAL:
            raise ValueError("at least 1 axis must be transformed")
        return x.array

    def sized(halved: bool) -> Shape:
        extents = dict(enumerate(shape)) | dict(zip(axes, lengths, strict=True))
        return tuple(n // 2 + 1 if halved and axis == axes[-1] else n for axis, n in extents.items())

    read, result = sized(kind in _TO_REAL), sized(kind in _FROM_REAL)
    dtype = floating_type(
        single=x.is_single_in_scipy, complex=x.is_complex if kind in _TRIGONOMETRIC else kind not in _TO_REAL
    )
    if 0 in shape:
        zeros = x.library.empty(x.array, result, dtype)
        zeros[...] = 0
        return zeros
    is_plain = read == shape and kind in ("fft", "ifft", "rfft", "irfft")
    in_place = is_plain and call.may_overwrite and (dtype, result) == (x.view.dtype, shape)
    out = x if in_place else x.empty(result, dtype, _result_order(x, axes, lengths, is_plain))
    if is_plain:
        return Plan(x, result, dtype, lambda runtime, a, b: runtime.plan_fft(a, b, kind, axes, norm), out), in_place
    steps = _native.Steps().crop(tuple(map(min, shape, read))).pad(read)
    _append(steps, call, axes, norm, lengths[-1])
    return Plan(x, result, dtype, lambda runtime, a, b: runtime.plan_pipeline(a, b, steps), out), False


def transform(
    kind: str,
    array: Array,
    lengths: Shape | None,
    axes: Shape | None,
    norm: str | None,
    overwrite: bool,
    type: int = 0,
    orthogonalize: bool | None = None,
) -> Array:
    x = Operand(array)
    may_overwrite = bool(overwrite) and x.view.is_packed and x.library.is_writable(x.array)
    call = (kind, lengths, axes, norm, may_overwrite, type, orthogonalize)
    key = (call, x.view.layout)
    entry = idle_plans.pop(key, None)
    if entry is None:
        entry = _plan(Call(*call), x)
        if not isinstance(entry, tuple):
            return entry
    plan, in_place = entry
    result = plan._apply(x, x if in_place else None)
    idle_plans[key] = entry
    return result
