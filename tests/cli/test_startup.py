"""What the machine's state can do to a start."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest


@pytest.fixture
def starts(weft):
    weft.save("in.npy", np.ones(8))

    def start(cache, output="out.npy"):
        weft("fft", "in.npy", "-o", output, env=os.environ | {"XDG_CACHE_HOME": str(cache)})
        assert np.load(weft.folder / output)[0] == 8

    return start


def test_sixteen_first_starts_at_once(starts, tmp_path):
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda number: starts(tmp_path / "cache", f"{number}.npy"), range(16)))


def test_a_cache_that_cannot_be_written(starts):
    starts("/dev/null")


@pytest.mark.parametrize("damage", [lambda text: b"", lambda text: text[: len(text) // 2], lambda text: b"\xff" * 99])
def test_each_damaged_measurement(starts, tmp_path, damage):
    starts(tmp_path / "cache")
    files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert files
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
        starts(tmp_path / "cache")
