"""The library as users get it: installed for C, found through the PATH, and inside a wheel."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from harness import BUILD, ROOT
from test_installed import make
from test_python_package import PACKAGE, pip

pytestmark = pytest.mark.skipif(not (ROOT / "Makefile").exists(), reason="packaging needs the source tree")

SOBEL = "import gpuvision; print(gpuvision.sobel([[0, 0, 9]])['magnitude'], gpuvision.native.find_library())"


def output_of(*command, **options):
    return subprocess.check_output([str(word) for word in command], text=True, **options)


def run_python(folder, path):
    environment = {**os.environ, "PATH": str(path)}
    return subprocess.run(
        [sys.executable, "-c", SOBEL], cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder


@pytest.mark.parametrize(
    "language", [["gcc", "-std=c99"], ["g++", "-xc++", "-Wno-missing-field-initializers"]]
)
def test_the_example_builds_against_the_installed_copy(prefix, tmp_path, language):
    found = {**os.environ, "PKG_CONFIG_LIBDIR": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", "gpuvision", env=found))
    source, program = prefix / "share/doc/gpuvision/examples/correlate.c", tmp_path / "correlate"
    output_of(*language, "-Wall", "-Wextra", "-Werror", source, *flags, "-lm", "-o", program)
    printed = output_of(program, env={**os.environ, "LD_LIBRARY_PATH": str(prefix / "lib")})
    x, u, exx = map(float, re.findall(r"= (-?[\d.]+)", printed))
    assert u == pytest.approx(1.5 + 0.004 * x, abs=0.005) and exx == pytest.approx(0.004, abs=1e-4)


def test_it_exports_its_header_and_nothing_else(prefix):
    declared = set(re.findall(r"\b(gpuvision_\w+)\(", (prefix / "include/gpuvision.h").read_text()))
    symbols = output_of("nm", "--dynamic", "--defined-only", prefix / "lib/libgpuvision.so")
    assert {line.split()[-1] for line in symbols.splitlines()} == declared
    assert not re.search(
        "aravis|zmq|hdf5|systemd", output_of("readelf", "-d", prefix / "lib/libgpuvision.so")
    )


def test_python_finds_the_installed_library(prefix, tmp_path):
    (tmp_path / "gpuvisiond").symlink_to(prefix / "bin/gpuvisiond")
    assert run_python(PACKAGE, tmp_path).stdout == f"[[ 0. 18. 18.]] {prefix}/lib/libgpuvision.so.0\n"
    assert "make wheel" in run_python(PACKAGE, tmp_path / "nothing").stderr


def test_the_wheel_holds_the_library(tmp_path):
    pytest.importorskip("wheel")
    make("wheel")
    (wheel,) = BUILD.glob("gpuvision-*-py3-none-linux_*.whl")
    pip("install", "--target", tmp_path / "site", wheel)
    done = run_python(tmp_path / "site", tmp_path)
    assert done.stdout == f"[[ 0. 18. 18.]] {tmp_path}/site/gpuvision/libgpuvision.so.0\n", done.stderr
