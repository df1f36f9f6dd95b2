"""NPY files in every form, damaged ones, and outputs that cannot be written."""

import resource

import numpy as np
import pytest

SINGLE = ["?", "i1", "u1", "i2", "u2", "f2", "f4", "c8"]
DOUBLE = ["i4", "u4", "i8", "u8", "f8", "c16"]


def with_header(text, data=b""):
    header = text.encode() + b"\n"
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + data


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", SINGLE + DOUBLE)
def test_types(weft, noise, assert_close, code, order):
    values = noise((5, 6), np.complex128 if code[0] == "c" else np.float64) * 30
    data = (values > 0 if code == "?" else abs(values) if code[0] == "u" else values).astype(order + code)
    result = weft.compute("fft", data)
    assert result.dtype == (np.complex64 if code in SINGLE else np.complex128)
    assert_close(result, np.fft.fftn(data.astype(np.complex128)))


def test_every_finite_half_float(weft):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)].reshape(-1, 1)
    assert np.array_equal(weft.compute("fft", halves, options=["--axes", "1"]), halves.astype(np.complex64))


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("order", "CF")
def test_versions_and_orders(weft, noise, assert_close, version, order):
    data = np.asarray(noise((3, 4, 5)), order=order)
    with (weft.folder / "IN.NPY").open("wb") as file:
        np.lib.format.write_array(file, data, (version, 0))
    weft("rfft", "IN.NPY", "-o", "out.npy")
    assert_close(np.load(weft.folder / "out.npy"), np.fft.rfftn(data))


def test_header_from_another_writer(weft, assert_close):
    header = '{"shape": (2L, 2L), "fortran_order": False, "descr": "<f8"}'
    (weft.folder / "in.npy").write_bytes(with_header(header, np.arange(4.0).tobytes()))
    weft("fft", "in.npy", "-o", "out.npy")
    assert_close(np.load(weft.folder / "out.npy"), np.array([[6, -2], [-4, 0]]))


@pytest.mark.parametrize("length", [0, 3, 9, 60, 128, 900])
def test_cut_short(weft, length):
    path = weft.folder / weft.save("in.npy", np.ones(100))
    path.write_bytes(path.read_bytes()[:length])
    weft.refuses("in.npy: the file is cut short", "fft", "in.npy", "-o", "out.npy")


@pytest.mark.parametrize(
    ("shape", "descr", "words"),
    [
        ("(1000000000000,)", "'<f8'", "header claims"),
        ("(4294967296, 4294967296)", "'<f8'", "header claims"),
        ("(99999999999999999999,)", "'<f8'", "malformed"),
        ("(-1,)", "'<f8'", "malformed"),
        ("(3, 0)", "'<f8'", "empty"),
        ("()", "'<f8'", "single number"),
        ("(1, 1, 1, 1, 1, 1, 1)", "'<f8'", "more than 6 dimensions"),
        ("(1,)", "'<U3'", "its type 'U3'"),
        ("(1,)", "'|O'", "its type 'O'"),
        ("(1,)", "[('a', '<f4')]", "records"),
    ],
)
def test_bad_headers(weft, shape, descr, words):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}"
    (weft.folder / "in.npy").write_bytes(with_header(header, bytes(64)))
    weft.refuses(words, "fft", "in.npy", "-o", "out.npy")


def test_inputs_that_are_not_arrays(weft):
    (weft.folder / "text.npy").write_text("1, 2, 3, 4, 5, 6, 7")
    (weft.folder / "folder.npy").mkdir()
    weft.refuses("text.npy: it is not an NPY file", "fft", "text.npy", "-o", "out.npy")
    weft.refuses("folder.npy: it is a directory", "fft", "folder.npy", "-o", "out.npy")
    weft.refuses("none.npy: No such file", "fft", "none.npy", "-o", "out.npy")


def test_outputs_that_cannot_be_made(weft):
    weft.save("in.npy", np.ones(4))
    (weft.folder / "folder.npy").mkdir()
    weft.refuses("must end in one of .npy", "fft", "in.npy", "-o", "out.txt")
    weft.refuses("No such file", "fft", "in.npy", "-o", "none/out.npy", status=1)
    weft.refuses("is a directory", "fft", "in.npy", "-o", "folder.npy", status=1)
    weft.refuses("would overwrite in.npy", "fft", "in.npy", "-o", "out.npy", "--trace", "./in.npy")


def test_a_failed_write_keeps_the_older_output(weft):
    weft.save("in.npy", np.ones(1 << 18))
    weft.save("out.npy", np.arange(3))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    weft.refuses("cannot write out.npy", "fft", "in.npy", "-o", "out.npy", status=1, preexec_fn=limit_files)
    weft("fft", "in.npy", "-o", "out.npy")
    assert np.load(weft.folder / "out.npy")[0] == 1 << 18


def test_writing_over_the_input_through_a_link(weft, assert_close):
    path = weft.folder / weft.save("in.npy", np.ones(4))
    path.chmod(0o640)
    (weft.folder / "link.npy").symlink_to("in.npy")
    weft("fft", "in.npy", "-o", "link.npy")
    assert_close(np.load(path), np.array([4, 0, 0, 0]))
    assert path.stat().st_mode & 0o777 == 0o640
