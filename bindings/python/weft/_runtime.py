"""The process's runtime, and the plans that its functions keep from call to call."""

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from . import _native
from ._results import spare_blocks

_MOST_PLANS = 256
_LARGEST_SHARE = 1 / 8

_starting = threading.Lock()
_options: dict[str, Any] = {}
_runtime: _native.Runtime | None = None

# The least recently used come first. A call takes its plan out while it runs, so no two threads share one.
idle_plans: OrderedDict[Hashable, Any] = OrderedDict()


def configure(
    *, gpus: Sequence[int] | None = None, cpus: int | None = None, gpu_memory: int = 0, host_memory: int = 0
) -> None:
    """Chooses the devices, and the budgets in bytes, for later calls and plans. The defaults take all that is free.

    While a plan from before exists, only devices that were in use then can be chosen.
    """
    global _options, _runtime
    options: dict[str, Any] = {"gpus": gpus, "cpus": cpus, "gpu_memory": gpu_memory, "host_memory": host_memory}
    with _starting:
        clear_cache()
        _runtime = None
        _runtime = _native.Runtime(**options)
        _options = options


def clear_cache() -> None:
    """Frees the plans and the memory that were kept from earlier calls."""
    idle_plans.clear()
    spare_blocks.clear()


def _started() -> _native.Runtime:
    global _runtime
    with _starting:
        if _runtime is None:
            _runtime = _native.Runtime(**_options)
        return _runtime


def make_plan(planner: Callable[[_native.Runtime], _native.Plan]) -> _native.Plan:
    """Idle plans make way first, so that they never cost a new one much of the budget."""
    runtime = _started()
    with contextlib.suppress(KeyError):
        while len(idle_plans) >= _MOST_PLANS or (idle_plans and runtime.held_share() > _LARGEST_SHARE):
            idle_plans.popitem(last=False)
    try:
        return planner(runtime)
    except MemoryError:
        if not idle_plans:
            raise
    clear_cache()
    return planner(runtime)
