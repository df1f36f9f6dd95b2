"""Times Weft beside the Python libraries that people use today, on the same cases in one run.

`gpu` needs CuPy and PyTorch, `pipelines` needs PyTorch, `cpu` needs ducc0, and `huge` needs 100 GiB of memory.
The weft command must be on PATH. The output is JSON, as from `weft bench`.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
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
GPU_CONVOLUTIONS: list[tuple[Shape, Shape]] = [
    ((1 << 28,), (1025,)),
    ((16384, 16384), (63, 63)),
    ((4096, 4096), (4096, 4096)),
    ((512, 1024, 1024), (65, 33, 33)),
    ((256, 256, 256), (256, 256, 256)),
]
CPU_TRANSFORMS: list[Shape] = [(512, 512, 512), (8192, 8192), (600, 600, 300)]
CPU_CONVOLUTIONS: list[tuple[Shape, Shape]] = [
    ((1 << 26,), (1025,)),
    ((8192, 8192), (63, 63)),
    ((256, 512, 512), (33, 33, 33)),
]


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


def command_results(job: str, arrays: list[Any], outputs: list[str], *options: str) -> list[Any]:
    """Runs the command on tensors, so that its results can be compared with a peer's."""
    with tempfile.TemporaryDirectory() as folder:
        inputs = [f"{folder}/in{number}.npy" for number in range(len(arrays))]
        for name, array in zip(inputs, arrays, strict=True):
            np.save(name, array.cpu().numpy())
        named = [word for flag in outputs for word in (flag, f"{folder}/{flag}.npy")]
        subprocess.run(["weft", job, *inputs, *named, *options], check=True)
        return [np.load(name) for name in named[1::2]]


def torch_row(weft: Row, work: Callable[[], list[Any]], results: list[Any]) -> Iterator[Row]:
    """`error` is the largest relative L2 difference between PyTorch's results and the command's."""
    import torch

    differences = [
        float((torch.as_tensor(ours, device="cuda") - theirs).double().norm() / theirs.double().norm())
        for ours, theirs in zip(results, work(), strict=True)
    ]
    (row,) = peer_rows(weft, {"pytorch": lambda: (work(), torch.cuda.synchronize())}, 3)
    yield from (weft, {**row, "error": max(differences)})


def gpu_deconvolution(shape: Shape, taps: Shape, iterations: int) -> Iterator[Row]:
    import torch

    (weft,) = weft_rows("deconvolve", [shape, taps], "--iterations", str(iterations))
    data, psf = torch.rand(shape, device="cuda"), torch.rand(taps, device="cuda")
    frame = [scipy.fft.next_fast_len(n + k - 1, real=True) for n, k in zip(shape, taps, strict=True)]
    spectra = [torch.fft.rfftn(kernel / psf.sum(), frame) for kernel in (psf, psf.flip(0, 1, 2))]
    crop = tuple(slice(k - 1, k - 1 + n) for n, k in zip(shape, taps, strict=True))
    # PyTorch's own padding lacks this rule, so a frame that stays allocated has its margins mirrored in place.
    padded = torch.zeros(frame, device="cuda")

    def blur(array: Any, spectrum: Any) -> Any:
        padded[tuple(slice(k // 2, k // 2 + n) for n, k in zip(shape, taps, strict=True))] = array
        for axis, (n, k) in enumerate(zip(shape, taps, strict=True)):
            padded.narrow(axis, 0, k // 2).copy_(padded.narrow(axis, k // 2, k // 2).flip(axis))
            padded.narrow(axis, k // 2 + n, k // 2).copy_(padded.narrow(axis, n, k // 2).flip(axis))
        return torch.fft.irfftn(torch.fft.rfftn(padded).mul_(spectrum), frame)[crop]

    def loop() -> list[Any]:
        estimate = torch.full_like(data, float(data.mean()))
        for _ in range(iterations):
            estimate.mul_(blur(data / blur(estimate, spectra[0]), spectra[1]))
        return [estimate]

    yield from torch_row(
        weft, loop, command_results("deconvolve", [data, psf], ["-o"], "--iterations", str(iterations))
    )


def gpu_match(shape: Shape, bank: Shape) -> Iterator[Row]:
    import torch

    (weft,) = weft_rows("match", [shape, bank], "--repeats", "3")
    image, templates = torch.randn(shape, device="cuda"), torch.randn(bank, device="cuda")
    height, width = (scipy.fft.next_fast_len(n + k // 2, real=True) for n, k in zip(shape, bank[1:], strict=True))
    spectrum = torch.fft.rfft2(image, (height, width)) / (height * width)
    top, left = ((k - 1) // 2 for k in bank[1:])

    def loop() -> list[Any]:
        score = torch.full_like(image, -torch.inf)
        best = torch.zeros_like(image, dtype=torch.int64)
        total, squares = torch.zeros_like(image), torch.zeros_like(image)
        for first in range(0, bank[0], 25):
            # Rows of padding are not transformed.
            spectra = torch.fft.fft(torch.fft.rfft(templates[first : first + 25].flip(1, 2), width), height, dim=1)
            maps = torch.fft.irfft2(spectra * spectrum, (height, width), norm="forward")
            maps = maps[:, top : top + shape[0], left : left + shape[1]]
            peak, index = maps.max(0)
            best = torch.where(peak > score, index + first, best)
            score = torch.maximum(score, peak)
            total += maps.sum(0)
            squares += torch.linalg.vector_norm(maps, dim=0) ** 2
        return [score, total / bank[0], squares / bank[0] - (total / bank[0]) ** 2]

    yield from torch_row(weft, loop, command_results("match", [image, templates], ["-o", "--mean", "--variance"]))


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
        for shape, taps in GPU_CONVOLUTIONS:
            yield from gpu_convolution(shape, taps)
    elif suite == "pipelines":
        yield from gpu_deconvolution((128, 1024, 1024), (65, 33, 33), 10)
        yield from gpu_match((4096, 4096), (1000, 512, 512))
    elif suite == "cpu":
        for shape in CPU_TRANSFORMS:
            yield from cpu_transform(shape)
        for shape, taps in CPU_CONVOLUTIONS:
            yield from cpu_convolution(shape, taps)
    else:
        yield from huge_transform((2048, 2048, 2560))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["gpu", "pipelines", "cpu", "huge"])
    with scipy.fft.set_workers(CORES):
        print(json.dumps(list(run(parser.parse_args().suite)), indent=1))


if __name__ == "__main__":
    main()
