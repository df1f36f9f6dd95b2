"""Runs the weft command on the CPU with files far larger than its budget, and prints each job's time and peak memory.

The time is the median after a warm-up. It needs 17 GiB of disk in the folder given. The results are checked
at a few points by direct sums.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

PLANE = (1024, 1024)
TAPS = (9, 17, 17)
TOLERANCE = 2e-6
REPEATS = 5


def write_noise(path: Path, planes: int) -> Any:
    random = np.random.default_rng(1)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (planes, *PLANE)})
        for _ in range(planes):
            (random.random(PLANE, np.float32) - np.float32(0.5)).tofile(file)
    return np.load(path, mmap_mode="r")


def run(name: str, folder: Path, *arguments: str) -> Any:
    out, report = folder / "out.npy", folder / "time.txt"
    report.unlink(missing_ok=True)
    # A child's peak starts from its parent's, which holds mapped files, so GNU time stands between them.
    command = ["time", "-f", "%e %M", "-a", "-o", str(report), "weft", *arguments, "-o", str(out)]
    for _ in range(1 + REPEATS):
        out.unlink(missing_ok=True)
        os.sync()
        subprocess.run([*command, "--gpus", "none", "--host-memory", "256M"], check=True)
    seconds, peaks = np.loadtxt(report, unpack=True)
    print(f"{name}: {np.median(seconds[1:]):.2f} s, peak {peaks.max() / 1024:.0f} MiB; all runs:", *seconds, flush=True)
    return np.load(out, mmap_mode="r")


def error_of(pairs: list[tuple[complex, complex]]) -> float:
    actual, expected = np.array(pairs, complex).T
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    random = np.random.default_rng(2)
    errors = []
    with tempfile.TemporaryDirectory(dir=parser.parse_args().folder) as name:
        folder = Path(name)
        kernel = random.standard_normal(TAPS).astype(np.float32)
        np.save(folder / "kernel.npy", kernel)
        for planes in (102, 1024):
            data = write_noise(folder / "in.npy", planes)
            result = run(f"convolve {planes} planes", folder, "convolve", f"{name}/in.npy", f"{name}/kernel.npy")
            pairs = []
            for z, y, x in random.integers(8, np.array(data.shape) - 8, (200, 3)):
                window = data[z - 4 : z + 5, y - 8 : y + 9, x - 8 : x + 9].astype(float)
                pairs.append((result[z, y, x], np.sum(window * kernel[::-1, ::-1, ::-1])))
            errors.append(error_of(pairs))
        del result
        spectrum = run("fft 1024 planes", folder, "fft", f"{name}/in.npy")
        bins = random.integers(0, data.shape, (16, 3))
        waves = [np.exp(-2j * np.pi * np.outer(np.arange(n), bins[:, axis]) / n) for axis, n in enumerate(data.shape)]
        sums = sum(waves[0][z] * np.sum(waves[1] * (plane @ waves[2]), axis=0) for z, plane in enumerate(data))
        errors.append(error_of(list(zip(spectrum[tuple(bins.T)], np.asarray(sums), strict=True))))
    print("relative errors:", *(f"{error:.1e}" for error in errors))
    return 0 if max(errors) <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
