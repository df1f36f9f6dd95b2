"""Files larger than the budget, progress, and interruption."""

import os
import pty
import signal
import subprocess
import time

import numpy as np
import pytest

JOBS = {
    "fft": (["fft"], (96, 128, 100), None),
    "long": (["rfft"], (1 << 21,), None),
    "prime": (["ifft"], (500009,), None),
    "irfft": (["irfft"], (1200, 1001), None),
    "dct": (["dct"], (1200, 1000), None),
    "tiles": (["convolve", "--boundary", "wrap"], (96, 128, 100), (5, 6, 7)),
    "large kernel": (["correlate"], (700, 900), (600, 500)),
    "deconvolve": (["deconvolve", "--iterations", "2"], (1200, 1000), (9, 8)),
    "match": (["match", "--normalize"], (600, 700), (5, 9, 8)),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_budget_far_below_the_file_changes_nothing(weft, noise, assert_close, name):
    (command, *options), *shapes = JOBS[name]
    arrays = [
        abs(noise(shape, np.float32)) if command == "deconvolve" else noise(shape, np.float32)
        for shape in shapes
        if shape
    ]
    expected = weft.compute(command, *arrays, options=[*options, "--precision", "double"])
    assert_close(weft.compute(command, *arrays, options=[*options, "--host-memory", "1M"]), expected)
    assert not list(weft.folder.glob(".*"))


def test_a_budget_too_small_says_what_is_needed(weft):
    arguments = [weft.save("in.npy", np.ones((500, 500))), "-o", "out.npy", "--gpus", "none"]
    weft.refuses("bytes of host memory", "fft", *arguments, "--host-memory", "1K")


def test_scratch_space_is_checked_first(weft):
    arguments = [weft.save("in.npy", np.ones((1000, 1000))), "-o", "out.npy", "--gpus", "none", "--host-memory", "1M"]
    weft.refuses("scratch file in nowhere", "irfft", *arguments, "--scratch", "nowhere", status=1)


def test_an_output_larger_than_the_disk_is_refused(weft):
    with (weft.folder / "in.raw").open("wb") as file:
        file.truncate(1 << 43)
    result = weft("fft", "in.raw", "--dtype", "int8", "--precision", "double", "-o", "out.npy", status=1)
    assert "but the disk has" in result.stderr
    assert [path.name for path in weft.folder.iterdir()] == ["in.raw"]


def start_a_long_job(weft, *options, **streams):
    arguments = [weft.save("in.npy", np.ones((1000, 1000), np.float32)), weft.save("psf.npy", np.ones((3, 3)))]
    command = [os.environ["WEFT"], "deconvolve", *arguments, "-o", "in.npy", "--iterations", "1000000", *options]

    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return subprocess.Popen(command, cwd=weft.folder, preexec_fn=heed_interrupts, **streams)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing_behind(weft, number):
    process = start_a_long_job(weft, "--host-memory", "2M")
    while not list(weft.folder.glob(".weft-*")):
        assert process.poll() is None
        time.sleep(0.01)
    time.sleep(0.5)
    process.send_signal(number)
    assert process.wait(30) == -number
    assert sorted(path.name for path in weft.folder.iterdir()) == ["in.npy", "psf.npy"]
    assert (np.load(weft.folder / "in.npy") == 1).all()


def test_a_kill_in_the_middle_of_writing_leaves_the_older_output(weft):
    weft.save("in.npy", np.ones((300, 300, 300), np.float32))
    before = (weft.folder / weft.save("out.npy", np.zeros(3))).read_bytes()
    command = [os.environ["WEFT"], "fft", "in.npy", "-o", "out.npy", "--axes", "2", "--host-memory", "1M"]
    with subprocess.Popen(command, cwd=weft.folder) as process:

        def has_written():
            return any(np.fromfile(path, np.uint8, 4096)[128:].any() for path in weft.folder.glob(".weft-*"))

        while not has_written():
            assert process.poll() is None
        process.kill()
    assert (weft.folder / "out.npy").read_bytes() == before
    weft(*command[1:])
    assert np.load(weft.folder / "out.npy")[-1, -1, 0] == pytest.approx(300)


def test_a_terminal_gets_a_progress_bar(weft):
    ours, theirs = pty.openpty()
    process = start_a_long_job(weft, stderr=theirs)
    os.close(theirs)
    shown = b""
    try:
        while b"left" not in shown:
            shown += os.read(ours, 1000)
    finally:
        process.terminate()
        process.wait()
    assert b"B/s" in shown
    assert b"%" in shown
