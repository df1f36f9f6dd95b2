"""A pytest plugin that gives SciPy's own tests Weft's functions. `test_scipy_suite.py` runs them with it."""

import pytest
import scipy.fft
import scipy.signal

import weft

DELIBERATE = {
    "test_fft_with_order": "Weft's rounding depends on the array's layout",
    "test_multiprocess": "it expects SciPy's rounding",
    "test_zero_rank": "integers always give floating-point results",
    "TestOAConvolve::test_single_element": "integers always give floating-point results",
}


def within_types(function):
    def call(*arguments, **options):
        try:
            return function(*arguments, **options)
        except weft._arrays.UnsupportedArrayError as error:
            pytest.skip(str(error))

    return call


class Backend:
    """Unlike `weft.fft`, it leaves no transform to SciPy."""

    __ua_domain__ = "numpy.scipy.fft"

    @staticmethod
    def __ua_function__(method, arguments, options):
        if method.__name__ in ("fht", "ifht"):
            return NotImplemented
        return within_types(getattr(weft.fft, method.__name__))(*arguments, **options)


def pytest_configure():
    scipy.fft.register_backend("scipy")
    scipy.fft.set_global_backend(Backend)


def pytest_collection_modifyitems(items):
    for item in items:
        for name in ("fftconvolve", "oaconvolve"):
            ours = within_types(getattr(weft.signal, name))
            parameters = item.callspec.params if hasattr(item, "callspec") else {}
            parameters.update({key: ours for key, value in parameters.items() if value is getattr(scipy.signal, name)})
            setattr(item.module, name, ours)
        for name, reason in DELIBERATE.items():
            if name in item.nodeid:
                item.add_marker(pytest.mark.skip(reason=reason))
