"""Deconvolution and template matching."""

from collections.abc import Sequence
from typing import NamedTuple

from ._arrays import Array, Operand, floating_type
from ._plans import plan_deconvolution, run
from ._runtime import make_plan


class Match(NamedTuple):
    """Statistics over the templates, each of the image's shape."""

    score: Array
    best: Array
    mean: Array
    variance: Array


def deconvolve(
    data: Array, psf: Array, iterations: int, *, boundary: str = "reflect", axes: Sequence[int] = ()
) -> Array:
    """Richardson-Lucy from a flat estimate, with the PSF scaled to sum 1."""
    return plan_deconvolution(data, psf, iterations, boundary=boundary, axes=axes)(data)


def match(image: Array, templates: Array, *, normalize: bool = False) -> Match:
    """Correlates the image with each template of a bank, whose first axis counts them.

    `score` is the maximum and `best` its lowest index. `normalize` gives Pearson's coefficient for each window.
    """
    x, bank = Operand(image), Operand(templates)
    real = floating_type(single=x.view.is_single and bank.view.is_single, complex=False)
    results = [x.empty(x.view.shape, dtype, x.view.is_fortran) for dtype in (real, "int32", real, real)]
    score, best, mean, variance = views = [result.view for result in results]
    plan = make_plan(lambda runtime: runtime.plan_match(x.view, bank.settled(), score, best, mean, variance, normalize))
    run(plan, x, [x.view], views)
    return Match(*(result.array for result in results))
