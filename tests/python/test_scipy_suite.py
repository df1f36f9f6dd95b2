"""The tests that SciPy installs, run against Weft."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

FFT = [f"scipy.fft.tests.test_{name}" for name in ("basic", "real_transforms", "fftlog", "multithreading")]
SIGNAL = ["scipy.signal.tests.test_signaltools", "-k", "TestFFTConvolve or TestOAConvolve or TestAllFreqConvolves"]


@pytest.mark.parametrize("selection", [FFT, SIGNAL], ids=["fft", "signal"])
def test_scipy_passes_its_own_tests_on_weft(selection, tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "scipy_on_weft", "--pyargs", *selection],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])},
        capture_output=True,
        text=True,
    )
    print(result.stdout.splitlines()[-1])
    assert result.returncode == 0, result.stdout[-6000:]
