"""Results against SciPy's, on each kind of array."""

import inspect

import numpy as np
import pytest
import scipy.fft
import scipy.ndimage
import scipy.signal

import weft

TRANSFORMS = [name for name in weft.fft.__all__ if "x" in inspect.signature(getattr(weft.fft, name)).parameters]


@pytest.mark.parametrize("name", TRANSFORMS)
def test_signatures_are_scipys(name):
    def shape_of(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(parameter.name, parameter.default) for parameter in parameters]

    assert shape_of(weft.fft) == shape_of(scipy.fft)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms(kind, noise, name):
    is_real = name.startswith(("rfft", "ihfft"))
    for dtype in (np.float32, np.int16) + (() if is_real else (np.complex64, np.complex128)):
        x = (10 * noise((5, 12, 9))).astype(dtype) if dtype == np.int16 else noise((5, 12, 9), dtype)
        calls = [{}]
        if "shift" not in name:
            calls.append({"s": (7, 16), "axes": (2, -2)} if name[-1] in "n2" else {"n": 15, "axis": 1})
            calls.append({"s": (4, 5), "norm": "ortho"} if name[-1] in "n2" else {"n": 6, "norm": "forward"})
        for options in calls:
            kind.check(getattr(weft.fft, name)(kind(x), **options), getattr(scipy.fft, name)(x, **options))


def test_arrays_as_users_hold_them(host, noise):
    x = noise((6, 10), np.complex128)
    read_only = np.broadcast_to(x[0], (6, 10))
    field = np.zeros((6, 10), [("gap", "f8"), ("value", "c16")])
    field["value"] = x
    unaligned = np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1)
    for array in (x.T, x[::-2, ::-1], x.astype(">c16"), read_only, field["value"], unaligned, x.tolist(), x.real > 0):
        before = np.array(array)
        host.check(weft.fft.fftn(array), scipy.fft.fftn(before))
        assert np.array_equal(array, before)
    host.check(weft.fft.fft(read_only, overwrite_x=True), scipy.fft.fft(read_only))
    assert weft.fft.rfft(np.zeros((0, 8))).shape == (0, 5)
    expected = scipy.fft.fft2(x)
    assert weft.fft.fft2(x, overwrite_x=True) is x
    host.check(x, expected)


def test_the_backend_leaves_to_scipy_only_what_weft_cannot_do(host, noise):
    x = noise((16,))
    with scipy.fft.set_backend(weft.fft, only=True):
        host.check(scipy.fft.fft(x), np.fft.fft(x))
        with pytest.raises(NotImplementedError):
            scipy.fft.fft(x.astype(np.longdouble))
    with scipy.fft.set_backend(weft.fft):
        assert scipy.fft.fft(x.astype(np.longdouble)).dtype == np.clongdouble
    host.check(weft.fft.fht(x, 0.1, 0.5), scipy.fft.fht(x, 0.1, 0.5))


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve", "correlate"])
@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolutions_follow_each_new_kernel(kind, noise, name, mode):
    for dtype in (np.float32, np.complex128):
        x = noise((40, 31), dtype)
        for taps in ((4, 5), (4, 5), (43, 32)):
            kernel = noise(taps, dtype)
            expected = getattr(scipy.signal, name)(x, kernel, mode)
            kind.check(getattr(weft.signal, name)(kind(x), kind(kernel), mode), expected, 2)
            kind.check(getattr(weft.signal, name)(kind(x), kernel, mode), expected, 2)


@pytest.mark.parametrize("boundary", ["nearest", "reflect", "mirror", "wrap"])
def test_boundaries(kind, noise, boundary):
    x, kernel = noise((20, 17)), noise((3, 5))
    actual = weft.signal.fftconvolve(kind(x), kind(kernel), "same", boundary=boundary)
    kind.check(actual, scipy.ndimage.convolve(x, kernel, mode=boundary))


def test_a_nan_is_named_and_the_next_call_works(kind):
    x = np.ones(1000)
    weft.signal.fftconvolve(kind(x), kind(x[:3]))
    x[100] = np.nan
    with pytest.raises(ValueError, match="index 100"):
        weft.signal.fftconvolve(kind(x), kind(x[:3]))
    kind.check(weft.signal.fftconvolve(kind(np.ones(1000)), kind(x[:3]), "valid"), np.full(998, 3.0))


def test_deconvolution(kind):
    actual = weft.deconvolve(kind(np.array([0.0, 0, 0, 1, 2, 1, 0, 0, 0])), [1, 2, 1], 2)
    kind.check(actual, np.array([0, 0, 1, 14, 30, 14, 1, 0, 0]) / 15)


def test_matching(kind, noise):
    image, bank = noise((30, 41)), noise((6, 5, 4))
    maps = np.array([scipy.signal.correlate(image, template, "same") for template in bank])
    expected = (maps.max(0), maps.argmax(0).astype(np.int32), maps.mean(0), maps.var(0))
    for actual, wanted in zip(weft.match(kind(image), kind(bank)), expected, strict=True):
        kind.check(actual, wanted, 2)


def test_kept_plans_follow_a_psf_or_a_bank_whose_values_change(kind, noise):
    values = abs(noise((30, 41))) + 1
    image, psf = kind(values), kind(np.ones((3, 3)))
    weft.deconvolve(image, psf, 2)
    psf[...] = 0
    psf[1, 1] = 1
    for _ in range(2):
        kind.check(weft.deconvolve(image, psf, 2), values, 10)
    for gain in (1.0, 2.0):
        kind.check(weft.match(image, kind(np.full((1, 1, 1), gain))).score, gain * values, 2)


def test_a_plan_keeps_the_order_of_the_axes_and_a_transform_does_so_on_a_gpu(kind, noise):
    x = noise((20, 12, 5), np.complex64)
    for axes, order in (((2, 1, 0), (2, 1, 0)), ((1, 2, 0), (2, 0, 1))):
        turned = weft._arrays.Operand(kind(x)).library.permuted(kind(x), axes)
        result = weft.Pipeline().fft([0]).magnitude().plan(turned)(turned)
        kind.check(result, abs(scipy.fft.fft(x.transpose(axes), axis=0)))
        assert weft._arrays.Operand(result).order == order
        for name in ("fft", "hfft"):
            made = weft._arrays.Operand(getattr(weft.fft, name)(turned))
            kind.check(made.array, getattr(scipy.fft, name)(x.transpose(axes)))
            assert made.order == (order if made.view.gpu >= 0 else ())


def test_long_columns_become_rows_on_a_gpu(kind, noise):
    x = noise((3, 506, 7), np.float32)
    spectrum = weft._arrays.Operand(weft.fft.rfft(kind(x), axis=1))
    kind.check(spectrum.array, scipy.fft.rfft(x, axis=1))
    assert spectrum.order == ((0, 2, 1) if spectrum.view.gpu >= 0 else ())
    kind.check(weft.fft.irfft(spectrum.array, axis=1), x)


def test_a_plan_ignores_the_stride_of_an_axis_of_one_element(host, noise):
    x = noise((3, 8))
    host.check(weft.plan_fft(x[:1])(x[::2][1:]), scipy.fft.fft(x[2:]))


def test_plans_run_again_on_other_arrays(kind, noise):
    first, second = noise((12, 20), np.complex64), noise((12, 20), np.complex64)
    kernel, factor = noise((3, 3), np.float32), noise((20,), np.complex64)
    steps = weft.Pipeline().convolve(kind(kernel)).fft([1]).multiply(kind(factor), conjugate=True).power().mean([0])
    chain = steps.plan(kind(first))
    del steps
    blur = weft.plan_convolution(kind(first), kernel)
    scratch = kind(first)
    in_place = weft.plan_fft(scratch, "ifft", out=scratch)
    for x in (first, second):
        blurred = scipy.signal.fftconvolve(x, kernel, "same")
        kind.check(blur(kind(x)), blurred)
        kind.check(chain(kind(x)), (abs(scipy.fft.fft(blurred) * factor.conj()) ** 2).mean(0, keepdims=True))
        scratch = kind(x)
        assert in_place(scratch, out=scratch) is scratch
        kind.check(scratch, scipy.fft.ifftn(x))
    assert "pass 1" in blur.describe()
    with pytest.raises(ValueError, match="differs in shape"):
        blur(kind(first[1:]))
