"""Kernels as text tables."""

import numpy as np
import pytest

TAPS = np.array([[0.25, -1.5, 3], [1e-3, 0, 12]])


@pytest.fixture
def taps_in(weft):
    def convolve_an_impulse(text, rank=2, name="kernel.csv"):
        (weft.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        weft("convolve", weft.save("one.npy", np.ones((1,) * rank)), name, "-o", "out.npy", "--mode", "full")
        return np.load(weft.folder / "out.npy")

    return convolve_an_impulse


@pytest.mark.parametrize(
    "text",
    [
        "0.25,-1.5,3\n0.001,0,12",
        "\ufeff0.25,-1.5,3\r\n1E-03,0,12\r\n,,\r\n",
        "0.25,-1.5,3\r0.001,0,12\r",
        "0,25;-1,5;3\n0,001;0;12\n",
        "sep=;\n0,25;\u22121,5;3;\n0,001;0;12;\n",
        '"0,25","-1,5","3"\n"0,001","0","12"\n',
        "0,25\t-1,5\t3\n0,001\t0\t12\n",
        "0,25 -1,5 3\n0,001 0 12\n",
        "0.25, -1.5, 3\n\n.001, 0, +12\n",
        ",,,\n,0.25,-1.5,3\n,0.001,0,12\n",
        "# from savetxt\n2.5e-01 -1.5e+00 3e+00\n1e-03 0e+00 1.2e+01\n",
        "% from MATLAB\n   2.5000000e-01  -1.5000000e+00   3.0000000e+00\n   1.0D-03   0   12\t\n",
        "0.25\t-1.5\t3\r\n0.001\t0\t12\r\n".encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(taps_in, assert_close, text):
    assert_close(taps_in(text), TAPS)


def test_complex_tables(weft, taps_in, assert_close):
    taps = TAPS * (1 - 2j)
    np.savetxt(weft.folder / "saved.txt", taps)
    assert_close(taps_in((weft.folder / "saved.txt").read_text(), name="KERNEL.TXT"), taps)
    assert_close(taps_in("1+2i,-3i,4\n"), np.array([[1 + 2j, -3j, 4]]))


@pytest.mark.parametrize("text", ["1 2 3\n", "1\n2\n3\n"])
def test_one_row_or_column_is_a_kernel_of_one_dimension(taps_in, assert_close, text):
    assert_close(taps_in(text, rank=1, name="kernel.dat"), np.array([1, 2, 3]))


def test_a_table_leaves_the_precision_to_the_input(weft):
    (weft.folder / "kernel.csv").write_text("1,2\n3,4\n")
    weft("convolve", weft.save("in.npy", np.ones((4, 4), np.uint16)), "kernel.csv", "-o", "out.npy")
    assert np.load(weft.folder / "out.npy").dtype == np.float32


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no numbers"),
        ("left,right\n1,2\n", "line 1 has 'left'"),
        ("1,2,3\n4,5\n", "line 2 has 2 values"),
        ("1,,3\n", "empty cell"),
        ("1,2\n#N/A,4\n", "line 2 has '#N/A'"),
        ("1,(2)\n", "'(2)'"),
        ("25%,50%\n", "'25%'"),
        ("0,25\n0,5\n0,25\n", "decimal comma"),
        ("1,000\t2\n", "decimals or thousands"),
        ("1,000.5\t2\n", "line 1 has '1,000.5'"),
        ("1,nan\n", "NaN or infinite"),
    ],
)
def test_bad_and_ambiguous_tables(weft, text, words):
    (weft.folder / "kernel.csv").write_text(text)
    weft.refuses(words, "convolve", weft.save("in.npy", np.ones((4, 4))), "kernel.csv", "-o", "out.npy")
