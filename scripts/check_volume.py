"""Convolves a large volume with the weft command, file to file, and compares the whole result with SciPy's."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.fft
import scipy.signal

TOLERANCE = 2e-6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=int, nargs=3, default=[512, 1024, 1024])
    parser.add_argument("--kernel", type=int, nargs=3, default=[65, 33, 33])
    arguments = parser.parse_args()
    random = np.random.default_rng(1)
    volume = random.random(arguments.shape, np.float32) - np.float32(0.5)
    psf = random.random(arguments.kernel, np.float32) - np.float32(0.5)

    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "volume.npy"), volume)
        np.save(Path(folder, "psf.npy"), psf)
        start = time.perf_counter()
        subprocess.run(
            ["weft", "convolve", "volume.npy", "psf.npy", "-o", "out.npy", "--stats"], cwd=folder, check=True
        )
        print(f"whole process: {time.perf_counter() - start:.2f} s")
        result = np.load(Path(folder, "out.npy"))

    with scipy.fft.set_workers(-1):
        expected = scipy.signal.fftconvolve(volume.astype(np.float64), psf.astype(np.float64), "same")
    error = float(np.linalg.norm(result - expected) / np.linalg.norm(expected))
    print(f"relative L2 error against SciPy in double precision: {error:.2e}")
    return 0 if error <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
