"""Memory for large NumPy results.

The system clears every page of a new array, which can take a third of a GPU job's time. So the block of the result
that was dropped last serves the next of its size. The system may take that block's pages back whenever it needs them.
"""

import collections
import contextlib
import mmap
from typing import Any

import numpy as np

# Below this, malloc reuses memory itself.
_SMALLEST_BYTES = 32 << 20
# Linux's number for it. A Python built against an old C library, as conda's is, lacks mmap.MADV_FREE.
_MADV_FREE = 8

spare_blocks: collections.deque[mmap.mmap] = collections.deque(maxlen=1)


def _advise(block: mmap.mmap, advice: int) -> None:
    # A refusal only costs speed.
    with contextlib.suppress(OSError):
        block.madvise(advice)


class _Lease:
    """The base of a result, and so of all its views."""

    def __init__(self, block: mmap.mmap, shape: tuple[int, ...], dtype: str) -> None:
        self._block = block
        self.__array_interface__ = np.ndarray(shape, dtype, block).__array_interface__

    # The defaults outlive the module's names, which may be gone when the interpreter ends.
    def __del__(self, advise: Any = _advise, advice: int = _MADV_FREE, keep: Any = spare_blocks.append) -> None:
        advise(self._block, advice)
        keep(self._block)


def _block_of(size: int) -> mmap.mmap:
    with contextlib.suppress(IndexError):
        if len(spare := spare_blocks.pop()) == size:
            return spare
        spare.close()
    try:
        block = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError(f"cannot allocate {size} bytes for the result") from error
    _advise(block, mmap.MADV_HUGEPAGE)
    return block


def empty(shape: tuple[int, ...], dtype: str) -> Any:
    array = np.empty(shape, dtype)
    return array if array.nbytes < _SMALLEST_BYTES else np.asarray(_Lease(_block_of(array.nbytes), shape, dtype))
