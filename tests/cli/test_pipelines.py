"""The commands that are built on pipelines, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.fft
import scipy.ndimage
import scipy.signal
from PIL import Image


@pytest.mark.parametrize("kind", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["dct", "idct", "dst", "idst"])
def test_cosine_and_sine_transforms(weft, noise, assert_close, name, kind):
    for norm, dtype in (("backward", np.float64), ("ortho", np.complex128), ("forward", np.float64)):
        data = noise((6, 3, 7), dtype)
        result = weft.compute(name, data, options=["--type", kind, "--axes", "0,2", "--norm", norm])
        assert_close(result, getattr(scipy.fft, f"{name}n")(data, kind, axes=(0, 2), norm=norm))


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize(("axis", "order"), [(0, 1), (1, 2), (-1, 3)])
def test_derive(weft, noise, assert_close, dtype, axis, order):
    data = noise((8, 7, 10), dtype)
    factor = (2j * np.pi * np.fft.fftfreq(data.shape[axis], 0.3)) ** order
    expected = np.moveaxis(np.fft.ifft(np.fft.fft(np.moveaxis(data, axis, -1)) * factor), -1, axis)
    result = weft.compute("derive", data, options=["--axis", axis, "--spacing", 0.3, "--order", order])
    assert result.dtype == dtype
    assert_close(result, expected if dtype == np.complex128 else expected.real)


def test_deconvolve(weft, noise, assert_close):
    data, psf = abs(noise((20, 30))), abs(noise((5, 3)))
    estimate = np.full_like(data, data.mean())
    for _ in range(4):
        estimate *= scipy.ndimage.correlate(data / scipy.ndimage.convolve(estimate, psf / psf.sum()), psf / psf.sum())
    assert_close(weft.compute("deconvolve", data, psf, options=["--iterations", 4]), estimate)


def test_match(weft, noise, assert_close):
    image, bank = noise((20, 30)), noise((40, 4, 5))
    options = ["--best", "best.npy", "--mean", "mean.npy", "--variance", "variance.npy"]
    maps = np.array([scipy.signal.correlate(image, one, "same") for one in bank])
    assert_close(weft.compute("match", image, bank, options=options), maps.max(0))
    assert np.array_equal(np.load(weft.folder / "best.npy"), maps.argmax(0))
    assert_close(np.load(weft.folder / "variance.npy"), maps.var(0))
    assert np.allclose(np.load(weft.folder / "mean.npy"), maps.mean(0), rtol=0, atol=1e-14)
    score = weft.compute("match", image, bank[:1], options=["--normalize"])
    assert np.isclose(score[10, 12], np.corrcoef(image[8:12, 10:15].ravel(), bank[0].ravel())[0, 1])


def test_show(weft):
    volume = np.zeros((5, 6, 8), np.complex64)
    volume[2, 1, 3], volume[4, 5, 0] = 2j, -1
    weft.save("in.npy", volume)

    def picture(*options):
        weft("show", "in.npy", "-o", "out.PNG", *options)
        return np.asarray(Image.open(weft.folder / "out.PNG")).astype(int)

    def lit(*options):
        return np.argwhere(picture(*options).any(axis=2)).tolist()

    assert picture().shape == (6, 8, 3)
    assert lit() == [[1, 3]]
    assert lit("--at", "4") == [[5, 0]]
    assert lit("--project", "max") == lit("--project", "mean", "--shading", "log") == [[1, 3], [5, 0]]
    assert lit("--axes", "2,0", "--at", "1") == [[3, 2]]
    assert lit("--centre") == [[4, 7]]
    hues = picture("--shading", "phase")
    assert hues[0, 0].argmax() == 0
    assert (hues[1, 3] != hues[0, 0]).any()
    weft.refuses("outside axis 0", "show", "in.npy", "-o", "x.png", "--at", "5")
    weft.refuses("must end in .png", "show", "in.npy", "-o", "in.npy")
