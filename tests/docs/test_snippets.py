"""The manual's snippets compile or run, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import weft

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
INCLUDES = [f"-I{ROOT / folder}/include" for folder in ("runtime", "codelets/spec", "bindings/c", "mpi")]


def snippets(language):
    return [
        pytest.param(text, id=f"{page.name}-{number}")
        for page in PAGES
        for number, text in enumerate(re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M))
    ]


def compiles(folder, name, text, *command):
    (folder / name).write_text(text)
    subprocess.run([*command, "-fsyntax-only", name], cwd=folder, check=True)


@pytest.mark.parametrize("text", snippets("cpp"))
def test_cpp(text, tmp_path):
    compiler = "mpicxx" if "MPI_" in text else "c++"
    if not shutil.which(compiler):
        pytest.skip("needs MPI")
    headers = [HERE / "surroundings.hpp", *re.findall(r"#include <(.*)>", text)] + ["weft/mpi.hpp"] * ("MPI_" in text)
    program = "".join(f"#include <{header}>\n" for header in headers) + f"void snippet() {{\n{text}}}\n"
    compiles(tmp_path, "snippet.cpp", program, compiler, "-std=c++20", *INCLUDES)


@pytest.mark.parametrize("text", snippets("c"))
def test_c(text, tmp_path):
    program = f"#include <stdio.h>\n#include <weft.h>\nvoid snippet(void* data) {{\n{text}}}\n"
    compiles(tmp_path, "snippet.c", program, "cc", "-Wall", "-Werror", *INCLUDES)


@pytest.mark.parametrize("text", snippets("fortran"))
def test_fortran(text, tmp_path):
    modules = [ROOT / "bindings" / "fortran" / name for name in ("weft_c.f90", "weft.f90")]
    body = text.replace("use weft\n", "use weft\nuse iso_c_binding\ninteger, parameter :: nx = 4, ny = 4, nz = 4\n")
    compiles(tmp_path, "snippet.f90", f"{body}end\n", "gfortran", *modules)


@pytest.mark.parametrize("text", snippets("python"))
def test_python(text, monkeypatch):
    monkeypatch.setattr(weft, "configure", lambda *, gpus, gpu_memory: None)
    volume, plane = np.ones((8, 8, 8)), np.ones((8, 8))
    names = {"weft": weft, "volume": volume, "psf": volume[:3, :3, :3], "frames": [volume], "result": volume.copy()}
    exec(text, names | {"image": plane, "templates": volume, "record": plane, "window": plane[0]})


def commands():
    lines = [line for snippet in snippets("sh") for line in snippet.values[0].splitlines()]
    return [shlex.split(line, comments=True) for line in lines]


def test_the_readmes_deconvolution_makes_its_pictures(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "make_specimen.py"], cwd=tmp_path, check=True)
    for words in commands():
        if words[0] == "weft" and words[1] != "bench":
            subprocess.run([os.environ["WEFT"], *words[1:]], cwd=tmp_path, check=True)
    assert {path.name for path in tmp_path.glob("*.png")} == {"before.png", "after.png"}


def test_every_option_in_the_manual_exists():
    pattern = r"(?<![\w-])--[a-z][a-z-]+"
    jobs = ("irfft", "dct", "convolve", "derive", "deconvolve", "match", "show", "bench")
    known = "".join(subprocess.check_output([os.environ["WEFT"], job, "--help"], text=True) for job in jobs)
    named = "".join((ROOT / "docs" / page).read_text() for page in ("command-line.md", "files.md"))
    assert set(re.findall(pattern, named)) <= set(re.findall(pattern, known))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub("```.*?```", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
