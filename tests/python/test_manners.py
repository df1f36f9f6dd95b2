"""Threads, signals, budgets, streams and first starts."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.signal

import weft


@pytest.fixture
def torch():
    if weft.gpu_count() == 0:
        pytest.skip("needs a GPU")
    return pytest.importorskip("torch")


def test_threads_with_the_same_shapes_keep_their_own_kernels(host, noise):
    x = noise((50, 60))
    kernels = [noise((5, 5)) for _ in range(200)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda kernel: weft.signal.fftconvolve(x, kernel), kernels))
    for result, kernel in zip(results, kernels, strict=True):
        host.check(result, scipy.signal.fftconvolve(x, kernel))


def test_ctrl_c_from_another_thread_ends_a_run_of_hours(host):
    x = np.ones((256, 256), np.float32)
    plan = weft.plan_deconvolution(x, np.ones((3, 3)), 10**9)
    # The timer can fire only if the run has let go of the GIL.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        plan(x)
    host.check(weft.deconvolve(x, np.ones((3, 3)), 1), x)


def test_kept_plans_make_way_under_a_budget(host, noise):
    weft.configure(gpus=[], host_memory=4 << 20)
    try:
        x = noise((200, 200))
        for extent in range(100, 130):
            kernel = noise((extent, 100))
            host.check(weft.signal.fftconvolve(x, kernel), scipy.signal.fftconvolve(x, kernel))
        weft.configure(gpus=[], host_memory=1024)
        with pytest.raises(MemoryError, match="needs"):
            weft.signal.fftconvolve(x, x)
    finally:
        weft.configure()


def test_a_large_results_memory_is_reused_only_after_its_last_view_is_dropped():
    def spectrum_of_constant(value):
        return weft.fft.fft(np.full((4096, 1024), value, np.complex64), norm="forward")

    means = spectrum_of_constant(1)[:, 0]
    address = means.ctypes.data
    second = spectrum_of_constant(2)
    assert np.allclose(means, 1)
    del means
    third = spectrum_of_constant(3)
    assert third.ctypes.data == address
    assert np.allclose(second.sum(1), 2)
    assert np.allclose(third.sum(1), 3)
    assert third.flags.writeable


def test_outputs_that_cannot_be_written_are_refused():
    x = np.ones(8, np.complex128)
    frozen = x.copy()
    frozen.flags.writeable = False
    for out in (frozen, x.astype(">c16"), [0] * 8):
        with pytest.raises(ValueError, match="writable"):
            weft.plan_fft(x)(x, out=out)


def test_tensors_with_gradients_or_a_pending_conjugate():
    torch = pytest.importorskip("torch")
    x = torch.randn(16, dtype=torch.complex128)
    assert torch.allclose(weft.fft.fft(x.conj()), torch.fft.fft(x.conj()))
    with pytest.raises(ValueError, match="gradients"):
        weft.fft.fft(x.requires_grad_())


def test_calls_are_ordered_on_the_callers_stream(torch):
    x, kernel = torch.zeros(512, 512, device="cuda"), torch.zeros(1, 1, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for value in (1.0, 2.0, 3.0):
            for call, expected in (
                (lambda: weft.fft.fft2(x, norm="forward"), value),
                (lambda: weft.signal.fftconvolve(x, kernel), value**2),
            ):
                x.zero_()
                torch.cuda._sleep(10**8)
                x.fill_(value)
                kernel.fill_(value)
                assert abs(call()[0, 0].item() - expected) < 1e-5


def test_a_tensor_survives_the_first_start_on_a_machine(torch, tmp_path):
    program = """
import torch, weft
before = torch.arange(1000, device="cuda")
assert weft.fft.fft(torch.ones(8, device="cuda"))[0] == 8
assert before.sum() == 499500
"""
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)}, check=True)


def test_a_python_without_madv_free_gets_large_results():
    program = """
import mmap
vars(mmap).pop("MADV_FREE", None)
import numpy, weft
for value in (1, 2):
    assert weft.fft.fft(numpy.full((2048, 2048), value, "complex64"))[-1, 0] == 2048 * value
"""
    subprocess.run([sys.executable, "-c", program], check=True)
