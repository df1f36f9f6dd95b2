import os
import subprocess

import numpy as np
import pytest


class Weft:
    """Runs the command in a test's own folder."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, status=0, **options):
        result = subprocess.run(
            [os.environ["WEFT"], *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )
        assert result.returncode == status, result.stderr
        assert (result.stderr == "") == (status == 0), result.stderr
        return result

    def save(self, name, array):
        np.save(self.folder / name, array)
        return name

    def compute(self, command, *arrays, options=()):
        names = [self.save(f"in{number}.npy", array) for number, array in enumerate(arrays)]
        assert self(command, *names, "-o", "out.npy", *options).stdout == ""
        return np.load(self.folder / "out.npy")

    def refuses(self, words, *arguments, status=2, **options):
        before = {path: path.is_file() and path.read_bytes() for path in self.folder.iterdir()}
        assert words in self(*arguments, status=status, **options).stderr
        assert {path: path.is_file() and path.read_bytes() for path in self.folder.iterdir()} == before


@pytest.fixture
def weft(tmp_path):
    return Weft(tmp_path)


@pytest.fixture
def noise():
    random = np.random.default_rng(1)

    def make(shape, dtype=np.float64):
        values = random.standard_normal(shape)
        if np.issubdtype(dtype, np.complexfloating):
            values = values + 1j * random.standard_normal(shape)
        return values.astype(dtype)

    return make


@pytest.fixture
def assert_close():
    def check(actual, expected):
        assert actual.shape == expected.shape
        tolerance = 2e-6 if actual.real.dtype == np.float32 else 5e-15
        assert np.linalg.norm((actual - expected).ravel()) <= tolerance * np.linalg.norm(expected.ravel())

    return check
