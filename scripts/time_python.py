"""Times calls through Python beside the same jobs in C++ and beside the peers, in one run.

`gpu` needs CuPy and PyTorch, and `cpu` needs ducc0. The weft command must be on PATH.
"""

import argparse
import functools
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft
import scipy.signal
from peers import CORES, CPU_CONVOLUTIONS, CPU_TRANSFORMS, GPU_CONVOLUTIONS, Shape, median_ms, noise, weft_rows

import weft


def report(job: object, unit: str, **times: float) -> None:
    print(job, *(f"{name} {time:.3g} {unit}" for name, time in times.items()), sep="; ", flush=True)


def cpp_ms(job: str, shapes: list[Shape], *options: str) -> float:
    return float(weft_rows(job, shapes, "--peers", "none", *options)[0]["run_ms"])


def small_calls(name: str, convert: Callable[[Any], Any], *options: str) -> None:
    def microseconds(call: Callable[[], object]) -> float:
        return min(timeit.repeat(call, number=500, repeat=5)) * 2e3

    x, out = (convert(noise((64,), np.complex64)) for _ in range(2))
    plan = weft.plan_fft(x)
    report(
        f"fft 64 on {name}",
        "us",
        cpp=1e3 * cpp_ms("fft", [(64,)], *options),
        function=microseconds(lambda: weft.fft.fft(x)),
        plan=microseconds(lambda: plan(x, out)),
    )


def gpu_convolution(shape: Shape, taps: Shape) -> None:
    import cupy
    import cupyx.scipy.signal

    def best_of_cupy(convolve: Callable[[Any], object], repeats: int) -> float:
        functions = (cupyx.scipy.signal.fftconvolve, cupyx.scipy.signal.oaconvolve)
        time = min(median_ms(lambda f=f: (convolve(f), cupy.cuda.Device().synchronize()), repeats) for f in functions)  # type: ignore[misc]
        cupy.fft.config.get_plan_cache().clear()
        cupy.get_default_memory_pool().free_all_blocks()
        return time

    data, kernel = noise(shape, np.float32), noise(taps, np.float32)
    x, k = cupy.asarray(data), cupy.asarray(kernel)
    out = cupy.empty_like(x)
    report(
        f"{shape} * {taps} on CuPy",
        "ms",
        cpp=cpp_ms("convolve", [shape, taps], "--memory", "gpu"),
        plan=median_ms(functools.partial(weft.plan_convolution(x, k), x, out), 9),
        function=median_ms(lambda: weft.signal.fftconvolve(x, k, "same"), 9),
        cupy=best_of_cupy(lambda f: f(x, k, "same"), 3),
    )
    report(
        f"{shape} * {taps} on NumPy",
        "ms",
        function=median_ms(lambda: weft.signal.fftconvolve(data, kernel, "same"), 3),
        cupy=best_of_cupy(lambda f: f(cupy.asarray(data), cupy.asarray(kernel), "same").get(), 1),
    )
    weft.clear_cache()


def on_gpu() -> None:
    import cupy
    import torch

    small_calls("NumPy", np.asarray, "--memory", "pageable")
    small_calls("CuPy", cupy.asarray, "--memory", "gpu")
    small_calls("PyTorch", lambda array: torch.tensor(array, device="cuda"), "--memory", "gpu")
    for shape, taps in GPU_CONVOLUTIONS:
        gpu_convolution(shape, taps)


def on_cpu() -> None:
    import ducc0

    weft.configure(gpus=[])
    small_calls("NumPy", np.asarray, "--gpus", "none")
    for shape in CPU_TRANSFORMS:
        x = noise(shape, np.complex64)
        report(
            f"fft {shape} in place",
            "ms",
            cpp=cpp_ms("fft", [shape], "--gpus", "none", "--in-place", "--norm", "ortho"),
            function=median_ms(functools.partial(weft.fft.fftn, x, norm="ortho", overwrite_x=True), 5),
            ducc0=median_ms(functools.partial(ducc0.fft.c2c, x, inorm=1, out=x, nthreads=CORES), 5),
        )
    for shape, taps in CPU_CONVOLUTIONS:
        x, k = noise(shape, np.float32), noise(taps, np.float32)
        peers = (scipy.signal.fftconvolve, scipy.signal.oaconvolve)
        report(
            f"{shape} * {taps}",
            "ms",
            cpp=cpp_ms("convolve", [shape, taps], "--gpus", "none"),
            plan=median_ms(functools.partial(weft.plan_convolution(x, k), x, np.empty_like(x)), 5),
            function=median_ms(functools.partial(weft.signal.fftconvolve, x, k, "same"), 5),
            scipy=min(median_ms(functools.partial(peer, x, k, "same"), 3) for peer in peers),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["gpu", "cpu"])
    with scipy.fft.set_workers(CORES):
        on_gpu() if parser.parse_args().suite == "gpu" else on_cpu()


if __name__ == "__main__":
    main()
