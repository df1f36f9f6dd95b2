"""Times Weft beside the Python libraries that people use today, on the same cases in one run.

`gpu` needs CuPy and PyTorch, `cpu` needs SciPy and ducc0, and `huge` needs SciPy and 100 GiB of memory.
The weft command must be on PATH. The output is JSON, as from `weft bench`.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import scipy.fft
import scipy.signal

Row = dict[str, Any]
Shape = tuple[int, ...]
Contenders = dict[str, Callable[[], object]]

CORES = len(os.sched_getaffinity(0))


def median_ms(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]) * 1e3


def weft_rows(job: str, shapes: list[Shape], *options: str) -> list[Row]:
    case = ":".join("x".join(map(str, shape)) for shape in shapes)
    output = subprocess.run(["weft", "bench", job, case, *options, "--json"], check=True, stdout=subprocess.PIPE).stdout
    rows: list[Row] = json.loads(output)
    return rows


def peer_rows(weft: Row, contenders: Contenders, repeats: int = 5) -> Iterator[Row]:
    for library, work in contenders.items():
        run_ms = median_ms(work, repeats)
        speedup = run_ms / weft["run_ms"]
        yield {
            "job": weft["job"],
            "memory": weft["memory"],
            "library": library,
            "run_ms": run_ms,
            "weft_speedup": speedup,
        }


def noise(shape: Shape, dtype: type) -> Any:
    array: Any = np.empty(shape, dtype)
    parts = np.array_split(array.reshape(-1).view(np.float32), CORES)
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda seed: np.random.default_rng(seed).random(dtype=np.float32, out=parts[seed]), range(CORES)))
    return array


def gpu_convolution(shape: Shape, taps: Shape) -> Iterator[Row]:
    import cupy
    import cupyx.scipy.signal
    import torch

    rows = weft_rows("convolve", [shape, taps], "--memory", "gpu", "--peers", "cufft")
    data, kernel = (cupy.random.rand(*extents, dtype=cupy.float32) for extents in (shape, taps))
    # The least padding that `same` needs, and the kernel's spectrum made beforehand.
    frame = [scipy.fft.next_fast_len(n + k // 2, real=True) for n, k in zip(shape, taps, strict=True)]
    crop = tuple(slice((k - 1) // 2, (k - 1) // 2 + n) for n, k in zip(shape, taps, strict=True))
    tensor = torch.as_tensor(data, device="cuda")
    spectrum = torch.fft.rfftn(torch.as_tensor(kernel, device="cuda"), frame)
    calls: Contenders = {
        "cupy fftconvolve": lambda: cupyx.scipy.signal.fftconvolve(data, kernel, "same"),
        "cupy oaconvolve": lambda: cupyx.scipy.signal.oaconvolve(data, kernel, "same"),
        "pytorch": lambda: torch.fft.irfftn(torch.fft.rfftn(tensor, frame).mul_(spectrum), frame)[crop].contiguous(),
    }

    def finished(call: Callable[[], object]) -> Callable[[], object]:
        return lambda: (call(), torch.cuda.synchronize())

    yield from rows
    for library, call in calls.items():
        yield from peer_rows(rows[0], {library: finished(call)})
        cupy.fft.config.get_plan_cache().clear()
        cupy.get_default_memory_pool().free_all_blocks()
        torch.cuda.empty_cache()


def cpu_transform(shape: Shape) -> Iterator[Row]:
    import ducc0

    options = ["--in-place", "--gpus", "none", "--peers"]
    # FFTW's long planning comes first, so that Weft and ducc0 are timed within seconds of each other.
    fftw = weft_rows("fft", [shape], *options, "fftw")[1]
    data = noise(shape, np.complex64)
    (weft,) = weft_rows("fft", [shape], *options, "none")
    yield from (weft, {**fftw, "weft_speedup": fftw["run_ms"] / weft["run_ms"]})
    yield from peer_rows(weft, {"ducc0": lambda: ducc0.fft.c2c(data, out=data, nthreads=CORES)})


def cpu_convolution(shape: Shape, taps: Shape) -> Iterator[Row]:
    data, kernel = noise(shape, np.float32), noise(taps, np.float32)
    contenders: Contenders = {
        "scipy fftconvolve": lambda: scipy.signal.fftconvolve(data, kernel, "same"),
        "scipy oaconvolve": lambda: scipy.signal.oaconvolve(data, kernel, "same"),
    }
    (weft,) = weft_rows("convolve", [shape, taps], "--gpus", "none", "--peers", "none")
    yield weft
    yield from peer_rows(weft, contenders, 3)


def huge_transform(shape: Shape) -> Iterator[Row]:
    (weft,) = weft_rows("fft", [shape], "--in-place", "--memory", "pinned", "--peers", "none", "--repeats", "3")
    data = noise(shape, np.complex64)
    yield weft
    yield from peer_rows(weft, {"scipy": lambda: scipy.fft.fftn(data, overwrite_x=True)}, 1)


def run(suite: str) -> Iterator[Row]:
    if suite == "gpu":
        yield from gpu_convolution((1 << 28,), (1025,))
        yield from gpu_convolution((16384, 16384), (63, 63))
        yield from gpu_convolution((4096, 4096), (4096, 4096))
        yield from gpu_convolution((512, 1024, 1024), (65, 33, 33))
        yield from gpu_convolution((256, 256, 256), (256, 256, 256))
    elif suite == "cpu":
        for shape in [(512, 512, 512), (8192, 8192), (600, 600, 300)]:
            yield from cpu_transform(shape)
        yield from cpu_convolution((1 << 26,), (1025,))
        yield from cpu_convolution((8192, 8192), (63, 63))
        yield from cpu_convolution((256, 512, 512), (33, 33, 33))
    else:
        yield from huge_transform((2048, 2048, 2560))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["gpu", "cpu", "huge"])
    with scipy.fft.set_workers(CORES):
        print(json.dumps(list(run(parser.parse_args().suite)), indent=1))


if __name__ == "__main__":
    main()
