"""Deconvolution and template matching."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ._arrays import Array, Operand, floating_type
from ._plans import plan_deconvolution, run
from ._runtime import idle_plans, make_plan

# A plan for a larger PSF is not kept, since the PSF's values are part of its key.
_MOST_KEPT_TAPS = 1 << 16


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
    x, taps = Operand(data), Operand(psf)
    if math.prod(taps.view.shape) > _MOST_KEPT_TAPS:
        return plan_deconvolution(x.array, taps.array, iterations, boundary=boundary, axes=axes)._apply(x)
    key = (x.view.layout, taps.view.layout, taps.library.to_bytes(taps.array), iterations, boundary, tuple(axes))
    plan = idle_plans.pop(key, None) or plan_deconvolution(
        x.array, taps.array, iterations, boundary=boundary, axes=axes
    )
    result = plan._apply(x)
    idle_plans[key] = plan
    return result


def match(image: Array, templates: Array, *, normalize: bool = False) -> Match:
    """Correlates the image with each template of a bank, whose first axis counts them.

    `score` is the maximum and `best` its lowest index. `normalize` gives Pearson's coefficient for each window.
    """
    x, bank = Operand(image), Operand(templates)
    real = floating_type(single=x.view.is_single and bank.view.is_single, complex=False)
    order = x.order
    results = [x.empty(x.view.shape, dtype, order) for dtype in (real, "int32", real, real)]
    score, best, mean, variance = views = [result.view for result in results]
    key = (x.view.layout, bank.view.layout, bool(normalize))
    plan = idle_plans.pop(key, None) or make_plan(
        lambda runtime: runtime.plan_match(x.view, bank.view, score, best, mean, variance, normalize)
    )
    run(plan, x, [x.view, bank.settled()], views)
    idle_plans[key] = plan
    return Match(*(result.array for result in results))
