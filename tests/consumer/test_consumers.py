"""Weft as a user's project gets it: unpacked elsewhere, fetched, or installed by pip."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
PROGRAMS = ["from_cpp", "from_c", "from_fortran", "poisson_solver"]
MPIEXEC = os.environ.get("WEFT_MPIEXEC")
# These builds test the packaging, so they leave out what is slow to compile.
QUICK = ["-DWEFT_CUDA=OFF", "-DCMAKE_CXX_FLAGS_RELEASE=-O0"]


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    run("cpack", "--config", Path(os.environ["WEFT_BUILD"]) / "CPackConfig.cmake", "-B", folder / "archive")
    run("tar", "-xf", *folder.glob("archive/*.tar.gz"), "--strip-components=1", "-C", folder)
    shutil.rmtree(folder / "archive")
    return folder


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """Of a repository that holds the working tree."""
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", "--git-dir", folder / ".git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run("git", "init", "--initial-branch=main", folder)
    run(*git, "--work-tree", ROOT, "add", "--all", cwd=ROOT)
    run(*git, "--work-tree", ROOT, "commit", "--message=test", cwd=ROOT)
    return folder.as_uri()


def build_and_run(folder, *options):
    shutil.copytree(HERE, folder / "source")
    shutil.copy(ROOT / "examples" / "poisson_solver.f90", folder / "source")
    run("cmake", "-S", folder / "source", "-B", folder, "-G", "Ninja", *options)
    run("cmake", "--build", folder)
    for program in PROGRAMS:
        run(folder / program)


def test_the_cmake_package(prefix, tmp_path):
    strict = [
        "-DCMAKE_C_FLAGS=-std=c23 -Wall -Wextra -Wpedantic -Werror",
        "-DCMAKE_Fortran_FLAGS=-std=f2018 -Wall -Werror",
    ]
    build_and_run(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", *strict)
    if MPIEXEC:
        run(MPIEXEC, "-n", 3, tmp_path / "ranks_from_c")
        run(MPIEXEC, "-n", 3, tmp_path / "ranks_from_fortran")
        assert "thread level is too low" in run(MPIEXEC, "-n", 2, tmp_path / "ranks_from_c", "funneled")


@pytest.mark.skipif(not MPIEXEC, reason="needs MPI")
def test_the_installed_command_benchmarks_across_ranks(prefix):
    command = [prefix / "bin" / "weft", "bench", "fft", "24x20x16", "--scaling", "weak", "--repeats", 1, "--json"]
    rows = json.loads(run(MPIEXEC, "-n", 3, *command))
    assert [(row["ranks"], row["job"].split()[1]) for row in rows] == [
        (1, "24x20x16"),
        (2, "48x20x16"),
        (3, "72x20x16"),
    ]
    assert all(row["error"] < 2e-6 for row in rows)
    assert rows[1]["all_links_mb"] == pytest.approx(48 * 20 * 16 * 8 / 2 / 1e6)


def test_pkg_config(prefix, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", prefix / "lib" / "pkgconfig" / "weft.pc").split()
    flags += ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run("cc", HERE / "consumer.c", *flags, "-lm", f"-Wl,-rpath,{prefix}/lib", "-o", tmp_path / "program")
    run(tmp_path / "program")


def test_the_prefix_stands_alone_and_exports_only_weft(prefix):
    assert "Weft" in run(prefix / "bin" / "weft", "info")
    libraries = run("ldd", prefix / "bin" / "weft")
    assert f"{ROOT}/" not in libraries
    assert [slow for slow in ("cublas", "cusparse", "cusolver", "libmpi") if slow in libraries] == []
    names = run(
        "nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", prefix / "lib" / "libweft.so"
    )
    assert "weft_run" in names
    public = ("weft_", "weft::", "WEFT_0", "typeinfo for weft::Error", "typeinfo name for weft::Error")
    private = ("weft::detail::", "weft::plan::", "weft::exec::")
    assert [name for name in names.splitlines() if not name.startswith(public) or name.startswith(private)] == []


def test_fetch_content(url, tmp_path):
    build_and_run(tmp_path, f"-DWEFT_URL={url}", "-DWEFT_MPI=OFF", *QUICK)


def test_pip_makes_a_wheel_from_a_git_url_that_works_in_a_clean_environment(url, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    quick = os.environ | {"CMAKE_ARGS": " ".join(QUICK)}
    run(python, "-m", "pip", "wheel", "--no-deps", f"git+{url}", cwd=tmp_path, env=quick)
    run(python, "-m", "pip", "install", *tmp_path.glob("weft_fft-*.whl"))
    assert (
        run(python, "-c", "import weft; print(weft.signal.fftconvolve([1, 2], [1, 10]).round())", cwd=tmp_path)
        == "[ 1. 12. 20.]\n"
    )
    (package,) = tmp_path.glob("venv/lib/*/site-packages/weft")
    assert {"py.typed", "_native.pyi"} <= {path.name for path in package.iterdir()}
    assert f"{ROOT}/" not in run("ldd", *package.glob("_native*.so"))
