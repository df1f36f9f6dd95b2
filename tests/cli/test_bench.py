"""What weft bench reports. Nothing here depends on how long anything takes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MACHINE = ROOT / "docs" / "machines" / "8xA100.json"


def bench(weft, *arguments):
    return json.loads(weft("bench", *arguments, "--json", "--repeats", "1").stdout)


@pytest.mark.parametrize(
    "arguments",
    [
        "fft 12x10x8 --in-place",
        "ifft 6x35 --axes 0 --precision double",
        "rfft 9x16 --norm ortho",
        "irfft 8x15 --precision double",
        "convolve 300:17",
        "convolve 20x24:5x4 --mode full --boundary reflect --complex",
        "convolve 8x9x10:3x3x4 --mode valid --precision double",
    ],
)
def test_weft_and_fftw_are_both_checked(weft, arguments):
    rows = bench(weft, *arguments.split(), "--gpus", "none")
    assert [row["library"] for row in rows] == ["weft", "fftw"]
    for row in rows:
        assert 0 < row["error"] < (5e-15 if "double" in arguments else 2e-6)
    assert rows[1]["weft_speedup"] == pytest.approx(rows[1]["run_ms"] / rows[0]["run_ms"])


def test_scaling_over_cores(weft):
    rows = bench(weft, "fft", "16x16", "--scaling", "weak", "--gpus", "none")
    assert [row["job"].split()[1] for row in rows] == [f"{16 * row['cores']:.0f}x16" for row in rows]
    assert all(row["source"] == "measured" and row["error"] < 2e-6 for row in rows)


def test_predicted_scaling_is_labelled_and_plotted(weft):
    rows = bench(weft, "fft", "1024x1024x1024", "--machine", MACHINE)
    assert [row["gpus"] for row in rows] == list(range(1, 9))
    assert all(row["source"] == "predicted" and row["error"] is None for row in rows)
    assert rows[-1]["all_links_mb"] == pytest.approx(8 * 1024**3 * 7 / 8 / 1e6)

    (weft.folder / "rows.json").write_text(json.dumps(rows))
    subprocess.run([sys.executable, ROOT / "scripts" / "plot.py", "rows.json", "plot.svg"], cwd=weft.folder, check=True)
    assert "predicted" in (weft.folder / "plot.svg").read_text()


def test_bad_benchmarks(weft):
    (weft.folder / "machine.json").write_text('{"gpus": 2}')
    weft.refuses("needs SHAPE:KERNEL", "bench", "convolve", "100")
    weft.refuses("whole numbers", "bench", "fft", "12xx3")
    weft.refuses("empty", "bench", "fft", "0x3")
    weft.refuses("need a GPU", "bench", "fft", "8", "--gpus", "none", "--memory", "gpu")
    weft.refuses("memory_gib", "bench", "fft", "8", "--machine", "machine.json")
