"""The commands give NumPy's and SciPy's answers."""

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
@pytest.mark.parametrize("command", ["fft", "ifft", "rfft", "irfft"])
def test_transforms(weft, noise, assert_close, command, norm):
    data = noise((6, 7, 9), np.float64 if command == "rfft" else np.complex128)
    result = weft.compute(command, data, options=["--axes", "2,0", "--norm", norm])
    assert_close(result, getattr(np.fft, command + "n")(data, axes=(2, 0), norm=norm))


@pytest.mark.parametrize("size", [5, 17, 30])
def test_irfft_size_crops_or_pads(weft, noise, assert_close, size):
    data = noise((4, 9), np.complex128)
    assert_close(weft.compute("irfft", data, options=["--size", size]), np.fft.irfftn(data, (4, size), (0, 1)))


def test_negative_axis(weft, noise, assert_close):
    data = noise((5, 6))
    assert_close(weft.compute("fft", data, options=["--axes", "-1"]), np.fft.fft(data))


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("command", ["convolve", "correlate"])
@pytest.mark.parametrize("shapes", [((20, 31), (4, 7)), ((3, 4), (8, 9))])
def test_modes(weft, noise, assert_close, command, mode, shapes):
    data, kernel = (noise(shape, np.complex128) for shape in shapes)
    expected = getattr(scipy.signal, command)(data, kernel, mode, method="fft")
    assert_close(weft.compute(command, data, kernel, options=["--mode", mode]), expected)


@pytest.mark.parametrize("boundary", ["zero", "nearest", "reflect", "mirror", "wrap"])
@pytest.mark.parametrize("command", ["convolve", "correlate"])
def test_boundaries_and_origin(weft, noise, assert_close, command, boundary):
    data, kernel = noise((12, 15, 16)), noise((3, 5, 7))
    mode = "constant" if boundary == "zero" else boundary
    expected = getattr(scipy.ndimage, command)(data, kernel, mode=mode, origin=(1, -2, 0))
    assert_close(weft.compute(command, data, kernel, options=["--boundary", boundary, "--origin", "1,-2,0"]), expected)


@pytest.mark.parametrize("kernel_shape", [(9,), (1, 9), (5, 9)])
def test_rows(weft, noise, assert_close, kernel_shape):
    data, kernel = noise((5, 40)), noise(kernel_shape)
    expected = scipy.signal.fftconvolve(data, np.atleast_2d(kernel), "same", axes=1)
    assert_close(weft.compute("convolve", data, kernel, options=["--axes", "1"]), expected)


@pytest.mark.parametrize(
    ("data_type", "kernel_type", "options", "result_type"),
    [
        (np.uint16, np.float32, [], np.float32),
        (np.float32, np.float64, [], np.float64),
        (np.float32, np.complex64, [], np.complex64),
        (np.float64, np.float64, ["--precision", "single"], np.float32),
        (np.uint8, np.uint8, ["--precision", "double"], np.float64),
    ],
)
def test_precision(weft, assert_close, data_type, kernel_type, options, result_type):
    result = weft.compute("convolve", np.array([1, 2, 3], data_type), np.array([1, 1], kernel_type), options=options)
    assert result.dtype == result_type
    assert_close(result, np.array([1, 3, 5]))
