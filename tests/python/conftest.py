import numpy as np
import pytest

import weft


class Kind:
    """Moves NumPy arrays to one library and back, and checks that a result is that library's."""

    def __init__(self, name):
        self.name = name
        if name.endswith("gpu") and weft.gpu_count() == 0:
            pytest.skip("needs a GPU")
        self.module = pytest.importorskip(name.partition("-")[0])

    def __call__(self, array):
        if self.module.__name__ == "torch":
            return self.module.tensor(array, device="cuda" if self.name.endswith("gpu") else "cpu")
        return self.module.array(array)

    def check(self, actual, expected, slack=1):
        model = self(np.zeros(1))
        assert (type(actual), actual.device) == (type(model), model.device)
        actual = actual if self.name == "numpy" else actual.get() if self.name == "cupy-gpu" else actual.cpu().numpy()
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        tolerance = slack * (2e-6 if actual.real.dtype == np.float32 else 5e-15)
        assert np.linalg.norm((actual - expected).ravel()) <= tolerance * np.linalg.norm(expected.ravel())


@pytest.fixture(params=["numpy", "cupy-gpu", "torch-cpu", "torch-gpu"])
def kind(request):
    return Kind(request.param)


@pytest.fixture
def host():
    return Kind("numpy")


@pytest.fixture
def noise():
    random = np.random.default_rng(1)

    def make(shape, dtype=np.float64):
        parts = random.standard_normal((2, *shape))
        return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)

    return make
