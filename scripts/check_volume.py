"""Times the weft command on a large volume from file to file, and compares the whole result with SciPy's.

Beside it, as whole processes, it times a copy of the file, the command's start-up, and a CuPy script.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.fft
import scipy.signal

CUPY_SCRIPT = """
import cupy, cupyx.scipy.signal, numpy
volume, psf = (cupy.asarray(numpy.load(name)) for name in ("volume.npy", "psf.npy"))
numpy.save("out.npy", cupyx.scipy.signal.fftconvolve(volume, psf, "same").get())
"""
TOLERANCE = 2e-6


def median_seconds(command: list[str], folder: str) -> float:
    times = []
    for _ in range(4):
        Path(folder, "out.npy").unlink(missing_ok=True)
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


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
        commands = {
            "copy": ["cp", "--reflink=never", "volume.npy", "out.npy"],
            "start-up": ["weft", "info"],
            "cupy": [sys.executable, "-c", CUPY_SCRIPT],
            "weft": ["weft", "convolve", "volume.npy", "psf.npy", "-o", "out.npy"],
        }
        for name, command in commands.items():
            print(f"{name}: {median_seconds(command, folder):.2f} s", flush=True)
        result = np.load(Path(folder, "out.npy"))

    with scipy.fft.set_workers(-1):
        expected = scipy.signal.fftconvolve(volume.astype(np.float64), psf.astype(np.float64), "same")
    error = float(np.linalg.norm(result - expected) / np.linalg.norm(expected))
    print(f"relative L2 error against SciPy in double precision: {error:.2e}")
    return 0 if error <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
