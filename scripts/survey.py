"""Times random jobs of every kind through Python beside their best peer, and prints the worst first.

The peers are SciPy and ducc0 for `cpu`, CuPy for `gpu`, and CuPy with its copies, or SciPy if that is faster, for
`host`, where the arrays are NumPy's and Weft may use the GPU. Each result is compared with the peer's. With
`--steps` the jobs are single steps of a pipeline, beside NumPy or CuPy.
"""

import argparse
import functools
import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft
import scipy.signal
from peers import CORES, Shape

import weft

Call = Callable[[], Any]
RETRIALS = 2
LAYOUTS = ["c", "c", "c", "fortran", "strided"]
PADDING = {"nearest": "edge", "reflect": "symmetric", "mirror": "reflect", "wrap": "wrap"}
# A pipeline's steps, and NumPy's names for them.
REDUCTIONS = {"sum": "sum", "variance": "var", "minimum": "min", "index_of_maximum": "argmax"}
STEPS = REDUCTIONS | {"conjugate": "conj", "magnitude": "abs", "phase": "angle"}


@dataclass
class Libraries:
    arrays: Any
    fft: Any
    signal: Any


@dataclass
class Job:
    name: str
    shape: Shape
    dtype: str
    layout: str
    options: dict[str, Any]
    taps: Shape = ()
    plan: weft.Plan | None = None

    def __str__(self) -> str:
        shapes = ":".join("x".join(map(str, shape)) for shape in (self.shape, self.taps) if shape)
        return " ".join([self.name, shapes, self.dtype, self.layout, *(f"{k}={v}" for k, v in self.options.items())])

    def make_input(self, arrays: Any) -> Any:
        wide = (*self.shape[:-1], 2 * self.shape[-1]) if self.layout == "strided" else self.shape
        values = noise(arrays, wide[::-1] if self.layout == "fortran" else wide, self.dtype)
        return values.T if self.layout == "fortran" else values[..., ::2] if self.layout == "strided" else values

    def by_weft(self, x: Any, kernel: Any) -> Any:
        if self.name in STEPS:
            if self.plan is None:
                self.plan = getattr(weft.Pipeline(), self.name)(*([axis] for axis in self.options.values())).plan(x)
            return self.plan(x)
        if self.taps:
            return weft.signal.fftconvolve(x, kernel, **self.options)
        return getattr(weft.fft, self.name)(x, **self.options)

    def by_peer(self, peer: Libraries, method: str, x: Any, kernel: Any) -> Any:
        if self.name in STEPS:
            return getattr(peer.arrays, STEPS[self.name])(x, **self.options)
        if not self.taps:
            return getattr(peer.fft, self.name)(x, **self.options)
        if self.options["boundary"] == "zero":
            return getattr(peer.signal, method)(x, kernel, self.options["mode"])
        padded = peer.arrays.pad(x, [(k // 2, (k - 1) // 2) for k in self.taps], PADDING[self.options["boundary"]])
        return getattr(peer.signal, method)(padded, kernel, "valid")


def noise(arrays: Any, shape: Shape, dtype: str) -> Any:
    real = np.dtype(dtype).type(0).real.dtype
    count = math.prod(shape) * np.dtype(dtype).itemsize // real.itemsize
    return (arrays.random.default_rng(1).random(count, real) - real.type(0.5)).view(dtype).reshape(shape)


def random_shape(draw: random.Random, dtype: str, largest: float) -> Shape:
    count = 2 ** draw.uniform(10, math.log2(largest)) / np.dtype(dtype).itemsize
    shares = [draw.choice([1, 1, 1, 0.3]) for _ in range(draw.randint(1, 3))]
    extents = [max(2, round(count ** (share / sum(shares)))) for share in shares]
    style = draw.choice(["any", "any", "smooth", "binary"])
    if style == "smooth":
        return tuple(scipy.fft.next_fast_len(n, real=True) for n in extents)
    return tuple(2 ** round(math.log2(n)) if style == "binary" else n for n in extents)


def random_step(draw: random.Random, largest: float) -> Job:
    name = draw.choice(list(STEPS))
    dtype = draw.choice(["float32", "float64"] if name in REDUCTIONS else ["complex64", "complex128"])
    shape = random_shape(draw, dtype, largest)
    options = {"axis": draw.randrange(len(shape))} if name in REDUCTIONS else {}
    return Job(name, shape, dtype, draw.choice(LAYOUTS), options)


def random_job(draw: random.Random, largest: float) -> Job:
    name = draw.choice(["fftn", "fftn", "ifftn", "rfftn", "irfftn", "dctn", "idctn", "dstn", "convolve", "convolve"])
    is_complex = name in ("fftn", "ifftn", "irfftn") or (name == "convolve" and draw.random() < 0.3)
    dtype = draw.choice(["complex64", "complex128"] if is_complex else ["float32", "float64"])
    shape = random_shape(draw, dtype, largest)
    layout = draw.choice(LAYOUTS)
    if name == "convolve":
        boundary = draw.choice(["zero", "zero", *PADDING])
        mode = draw.choice(["full", "same", "valid"]) if boundary == "zero" else "same"
        reach = draw.random()
        return Job(
            name,
            shape,
            dtype,
            layout,
            {"mode": mode, "boundary": boundary},
            tuple(max(2, round(n**reach)) for n in shape),
        )
    options: dict[str, Any] = {} if draw.random() < 0.6 else {"axes": (draw.randrange(len(shape)),)}
    if name == "irfftn":
        last = options.get("axes", (-1,))[0] % len(shape)
        shape = tuple(n // 2 + 1 if axis == last else n for axis, n in enumerate(shape))
    if name[-3:] in ("ctn", "stn"):
        options["type"] = draw.choice([2, 3])
    return Job(name, shape, dtype, layout, options)


def seconds_of(call: Call, finish: Call) -> tuple[float, float, Any]:
    """Of the first call, and the least of the later ones."""
    times: list[float] = []
    while len(times) < 3 or (len(times) < 50 and sum(times[1:]) < 0.02):
        result = None
        start = time.perf_counter()
        result = call()
        finish()
        times.append(time.perf_counter() - start)
    return times[0], min(times[1:]), result


def ducc_call(job: Job, x: Any) -> Call:
    import ducc0

    axes = job.options.get("axes", tuple(range(x.ndim)))
    kind = job.options.get("type")
    function, options = {
        "fftn": (ducc0.fft.c2c, {}),
        "ifftn": (ducc0.fft.c2c, {"forward": False, "inorm": 2}),
        "rfftn": (ducc0.fft.r2c, {}),
        "irfftn": (ducc0.fft.c2r, {"forward": False, "inorm": 2, "lastsize": 2 * x.shape[axes[-1]] - 2}),
        "dctn": (ducc0.fft.dct, {"type": kind}),
        "idctn": (ducc0.fft.dct, {"type": 5 - (kind or 0), "inorm": 2}),
        "dstn": (ducc0.fft.dst, {"type": kind}),
    }[job.name]
    return functools.partial(function, x, axes=axes, nthreads=CORES, **options)


def excess(own: float, peer: float) -> float:
    """Weft's time beyond its allowance of 3 % and 25 us, as a ratio to the peer's."""
    return (own - 25e-6) / (1.03 * peer)


def measure(job: Job, place: str) -> tuple[float, str]:
    """The excess, and a line of the report."""
    on_host = Libraries(np, scipy.fft, scipy.signal)
    if place != "cpu":
        import cupy
        import cupyx.scipy.fft
        import cupyx.scipy.signal

        on_gpu = Libraries(cupy, cupyx.scipy.fft, cupyx.scipy.signal)
    arrays = cupy if place == "gpu" else np
    finish: Call = cupy.cuda.Device().synchronize if place == "gpu" else lambda: None
    x, kernel = job.make_input(arrays), noise(arrays, job.taps or (1,), job.dtype)

    def with_copies(method: str) -> Any:
        return job.by_peer(on_gpu, method, cupy.asarray(x), cupy.asarray(kernel)).get()

    peers: list[Call] = [ducc_call(job, x)] if place == "cpu" and not job.taps and job.name not in STEPS else []
    for method in ("fftconvolve", "oaconvolve") if job.taps else ("",):
        if place == "host":
            peers.append(functools.partial(with_copies, method))
        if place != "host" or x.nbytes < 1 << 24:
            peers.append(functools.partial(job.by_peer, on_gpu if place == "gpu" else on_host, method, x, kernel))
    first, own, result = seconds_of(lambda: job.by_weft(x, kernel), finish)
    job.plan = None
    weft.clear_cache()
    _, best, expected = min((seconds_of(peer, finish) for peer in peers), key=lambda timing: timing[1])
    # A shared host can be slow for longer than one of those timings lasts, so a loss is timed again on both sides.
    for _ in range(RETRIALS):
        if excess(own, best) > 1:
            own = min(own, seconds_of(lambda: job.by_weft(x, kernel), finish)[1])
            job.plan = None
            weft.clear_cache()
            best = min(best, *(seconds_of(peer, finish)[1] for peer in peers))
    error = float(arrays.linalg.norm(result.ravel() - expected.ravel()) / (arrays.linalg.norm(expected.ravel()) or 1))
    verdict = "" if error < (1e-5 if result.real.dtype == np.float32 else 1e-13) else f" DIFFERS by {error:.1e}"
    if place != "cpu":
        cupy.fft.config.get_plan_cache().clear()
        cupy.get_default_memory_pool().free_all_blocks()
    line = f"{best / own:6.2f}x {own * 1e3:9.3f} {best * 1e3:9.3f} {(first - own) * 1e3:8.1f}  {job}{verdict}"
    return excess(own, best), line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("place", choices=["cpu", "gpu", "host"])
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--largest", type=float, default=256, help="MiB in an input")
    parser.add_argument("--steps", action="store_true")
    arguments = parser.parse_args()
    weft.configure(gpus=[] if arguments.place == "cpu" else None)
    draw = random.Random(arguments.seed)
    make = random_step if arguments.steps else random_job
    jobs = [make(draw, arguments.largest * 2**20) for _ in range(arguments.count)]
    with scipy.fft.set_workers(CORES):
        rows = sorted((measure(job, arguments.place) for job in jobs), reverse=True)
    print("speedup   weft_ms   peer_ms  plan_ms  job", *(line for _, line in rows), sep="\n")
    print(f"{sum(ratio > 1 for ratio, _ in rows)} of {len(rows)} are slower than their peer by over 3 % and 25 us")


if __name__ == "__main__":
    main()
