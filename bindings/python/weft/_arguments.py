"""SciPy's ways of naming axes and lengths. The messages hold the phrases of SciPy's that programs match on."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

from ._arrays import Shape

Integers = SupportsIndex | Iterable[SupportsIndex] | None


def integers(values: Any, name: str) -> Shape | None:
    if values is None:
        return None
    try:
        if isinstance(values, (tuple, list)) or getattr(values, "ndim", not hasattr(values, "__index__")):
            return tuple(map(operator.index, values))
        return (operator.index(values),)
    except TypeError:
        raise ValueError(f"{name} must be a scalar or iterable of integers") from None


def resolve_axes(axes: Shape, rank: int) -> Shape:
    if not all(-rank <= axis < rank for axis in axes):
        raise ValueError(f"axes exceeds dimensionality of input: {axes} in {rank} dimensions")
    resolved = tuple(axis % rank for axis in axes)
    if len(set(resolved)) < len(resolved):
        raise ValueError(f"all axes must be unique, unlike {axes}")
    return resolved
