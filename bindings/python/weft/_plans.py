"""Plans that are made once and run many times."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from . import _native
from ._arrays import Array, Operand, Shape, floating_type
from ._runtime import make_plan

Planner = Callable[[_native.Runtime, _native.View, _native.View], _native.Plan]
_Self = TypeVar("_Self", bound="Pipeline")


def run(plan: _native.Plan, first: Operand, inputs: list[_native.View], outputs: list[_native.View]) -> None:
    """On the stream of `first`."""
    if plan.is_long:
        first.settled()
        plan.run_watched(inputs, outputs)
    else:
        plan.run(inputs, outputs, first.stream())


class Plan:
    """A job for arrays of one shape, type, layout and device. Any thread may call it."""

    def __init__(self, like: Operand, shape: Shape, dtype: str, planner: Planner, out: Operand | None = None) -> None:
        self.shape = shape
        self.dtype = dtype
        self._factors: list[Operand] = []
        result = out or like.empty(shape, dtype)
        self._order = result.order
        self._native = make_plan(lambda runtime: planner(runtime, like.view, result.view))

    def __call__(self, x: Array, out: Array | None = None) -> Array:
        """Returns the result: `out`, or else a new array of the same kind as `x`."""
        given = Operand(x)
        result = None if out is None else Operand.of_output(out)
        for other in self._factors if result is None else [*self._factors, result]:
            if other.library is not given.library or other.view.gpu != given.view.gpu:
                other.settled()
        return self._apply(given, result)

    def describe(self) -> str:
        """The passes and their boxes, in words."""
        return self._native.describe()

    def _apply(self, x: Operand, out: Operand | None = None) -> Array:
        if out is None:
            out = x.empty(self.shape, self.dtype, self._order)
        run(self._native, x, [x.view], [out.view])
        return out.array


def _plan(like: Operand, shape: Shape, dtype: str, planner: Planner, out: Array | None) -> Plan:
    order = like.order
    if order and len(order) != len(shape):
        order = tuple(reversed(range(len(shape))))
    result = like.empty(shape, dtype, order) if out is None else Operand.of_output(out)
    return Plan(like, result.view.shape, result.view.dtype, planner, result)


def plan_fft(
    like: Array,
    kind: str = "fft",
    *,
    axes: Sequence[int] = (),
    norm: str = "backward",
    real_length: int = 0,
    out: Array | None = None,
) -> Plan:
    """`kind` is fft, ifft, rfft or irfft, along `axes` or else all. With `out=like` it is planned in place."""
    x = Operand(like)
    shape = _native.fft_shape(kind, x.view.shape, axes, real_length)
    dtype = floating_type(single=x.view.is_single, complex=kind != "irfft")
    return _plan(x, shape, dtype, lambda runtime, a, b: runtime.plan_fft(a, b, kind, axes, norm), out)


def convolution_planner(kernel: Operand, correlate: bool, mode: str, boundary: str, axes: Sequence[int]) -> Planner:
    return lambda runtime, a, b: runtime.plan_convolution(a, b, kernel.settled(), correlate, mode, boundary, axes)


def plan_convolution(
    like: Array,
    kernel: Array,
    *,
    mode: str = "same",
    boundary: str = "zero",
    axes: Sequence[int] = (),
    correlate: bool = False,
    out: Array | None = None,
) -> Plan:
    """The plan keeps the kernel's spectrum."""
    x, taps = Operand(like), Operand(kernel)
    shape = _native.convolution_shape(x.view.shape, taps.view.shape, mode, axes)
    dtype = floating_type(single=x.view.is_single and taps.view.is_single, complex=x.is_complex or taps.is_complex)
    return _plan(x, shape, dtype, convolution_planner(taps, correlate, mode, boundary, axes), out)


def plan_deconvolution(
    like: Array,
    psf: Array,
    iterations: int,
    *,
    boundary: str = "reflect",
    axes: Sequence[int] = (),
    out: Array | None = None,
) -> Plan:
    """Richardson-Lucy, with the PSF scaled to sum 1. The plan keeps the PSF's spectra."""
    x, taps = Operand(like), Operand(psf)
    return _plan(
        x,
        x.view.shape,
        floating_type(single=x.view.is_single, complex=False),
        lambda runtime, a, b: runtime.plan_deconvolution(a, b, taps.settled(), iterations, boundary, axes),
        out,
    )


class Pipeline(_native.Steps):
    """A chain of steps that is planned as one job. Each method appends a step and returns the pipeline."""

    def __init__(self) -> None:
        super().__init__()
        self._kernels: list[Operand] = []
        self._factors: list[Operand] = []

    def convolve(
        self: _Self, kernel: Array, mode: str = "same", boundary: str = "zero", axes: Sequence[int] = ()
    ) -> _Self:
        """The kernel is read when planning."""
        self._kernels.append(Operand(kernel))
        self._convolve(self._kernels[-1].view, False, mode, boundary, axes)
        return self

    def correlate(
        self: _Self, kernel: Array, mode: str = "same", boundary: str = "zero", axes: Sequence[int] = ()
    ) -> _Self:
        self._kernels.append(Operand(kernel))
        self._convolve(self._kernels[-1].view, True, mode, boundary, axes)
        return self

    def multiply(self: _Self, factor: Array, *, conjugate: bool = False) -> _Self:
        """The factor broadcasts, and each run reads it where it lies."""
        self._factors.append(Operand(factor))
        self._multiply(self._factors[-1].view, conjugate)
        return self

    def plan(self, like: Array, *, out: Array | None = None) -> Plan:
        x = Operand(like)
        for kernel in self._kernels:
            kernel.settled()
        shape, dtype = self._result_of(x.view)
        plan = _plan(x, shape, dtype, lambda runtime, a, b: runtime.plan_pipeline(a, b, self), out)
        plan._factors = list(self._factors)
        return plan
