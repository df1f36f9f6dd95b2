"""Options, reports and refusals."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--axes", "2"], "axis 2 does not exist"),
        (["--axes", "0,0"], "named twice"),
        (["--axes", "0,"], "whole numbers"),
        (["--axes", "x"], "whole numbers"),
        (["--norm", "both"], "--norm"),
        (["--gpus", "99"], "GPU 99 was asked for"),
        (["--gpus", "some"], "all or none"),
        (["--gpus", "none", "--cpus", "0"], "nothing can run"),
        (["--cpus", "-1"], "negative"),
        (["--cpus", "100000"], "may use"),
        (["--gpu-memory", "8Q"], "not a size"),
        (["--gpu-memory", "0"], "not a size"),
        (["--colour"], "--colour"),
    ],
)
def test_bad_options(weft, options, words):
    weft.refuses(words, "fft", weft.save("in.npy", np.ones((4, 4))), "-o", "out.npy", *options)


def test_bad_jobs(weft):
    weft.save("complex.npy", np.ones((4, 4), complex))
    weft.save("line.npy", np.ones(3))
    weft.refuses("name a command")
    weft.refuses("needs real input", "rfft", "complex.npy", "-o", "out.npy")
    weft.refuses("the kernel has 1 dimensions", "convolve", "complex.npy", "line.npy", "-o", "out.npy")


def test_a_nan_is_named_and_the_older_output_stays(weft):
    data = np.ones((30, 40), order="F")
    data[20, 3] = data[7, 9] = np.nan
    weft.save("out.npy", np.arange(3))
    arguments = [weft.save("in.npy", data), weft.save("kernel.npy", np.ones((3, 3))), "-o", "out.npy"]
    weft.refuses("input is NaN or infinite in float64 at index (7, 9)", "convolve", *arguments)


def test_an_overflow_is_an_error(weft):
    arguments = [weft.save("in.npy", np.full(100, 3e38, np.float32)), weft.save("kernel.npy", np.ones(3, np.float32))]
    weft.refuses("overflows float32", "convolve", *arguments, "-o", "out.npy")


def test_dry_run_writes_nothing(weft):
    report = weft("rfft", weft.save("in.npy", np.ones((64, 64))), "-o", "out.npy", "--dry-run").stdout
    assert "output: 64x33 complex128" in report
    assert "pass 1" in report
    assert "predicted time" in report
    assert not (weft.folder / "out.npy").exists()


def test_stats_and_trace_count_the_same_tasks(weft):
    weft.save("in.npy", np.ones((96, 96, 96), np.float32))
    report = weft("fft", "in.npy", "-o", "out.npy", "--gpus", "none", "--stats", "--trace", "trace.json").stdout
    tasks = next(int(line.split()[1]) for line in report.splitlines() if line.startswith("cpu "))
    events = json.loads((weft.folder / "trace.json").read_text())["traceEvents"]
    assert tasks == sum(event["name"] == "task" and event["dur"] > 0 for event in events) > 0


def test_info(weft):
    report = weft("info", "--gpus", "none", "--cpus", "1").stdout
    assert "StarPU 1.4" in report
    assert report.splitlines()[-1].startswith("cpu")


def test_starts_without_a_writable_home(weft):
    assert "cpu" in weft("info", env={**os.environ, "HOME": "/dev/null", "XDG_CACHE_HOME": ""}).stdout


def test_many_first_starts_at_once(weft):
    environment = {**os.environ, "XDG_CACHE_HOME": str(weft.folder)}
    with ThreadPoolExecutor(8) as pool:
        reports = list(pool.map(lambda _: weft("info", env=environment).stdout, range(8)))
    assert all("cpu" in report for report in reports)
