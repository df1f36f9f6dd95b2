"""Large FFTs and convolutions on all the GPUs and cores of a machine, for NumPy, CuPy and PyTorch arrays."""

from . import _native, fft, signal
from ._iterated import Match, deconvolve, match
from ._native import gpu_count
from ._plans import Pipeline, Plan, plan_convolution, plan_deconvolution, plan_fft
from ._runtime import clear_cache, configure

__version__ = _native.version()
__all__ = [
    "Match",
    "Pipeline",
    "Plan",
    "clear_cache",
    "configure",
    "deconvolve",
    "fft",
    "gpu_count",
    "match",
    "plan_convolution",
    "plan_deconvolution",
    "plan_fft",
    "signal",
]
