"""The Makefile's choice of compilers."""

import os
import subprocess

import pytest
from harness import ROOT

pytestmark = pytest.mark.skipif(not (ROOT / "Makefile").exists(), reason="building needs the source tree")


def make(build, *arguments):
    environment = {key: value for key, value in os.environ.items() if key != "MAKEFLAGS"}
    command = ["make", f"BUILD={build}", "DEPS=0", *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("variable", "version", "message"),
    [("CC", "12.2.0", "at least GCC 13"), ("NVCC", "release 12.4, V12.4.131", "needs CUDA 13.0")],
)
def test_an_old_compiler_is_refused_in_plain_words(tmp_path, variable, version, message):
    compiler = tmp_path / "compiler"
    compiler.write_text(f"#!/bin/sh\necho '{version}'\n")
    compiler.chmod(0o755)
    done = make(tmp_path / "build", f"{variable}={compiler}", f"CUDA={int(variable == 'NVCC')}")
    assert done.returncode != 0
    assert message in done.stderr and "12" in done.stderr


def test_help_leaves_the_build_as_it_is(tmp_path):
    done = make(tmp_path / "build", "help")
    assert done.returncode == 0 and "bundle" in done.stdout
    assert not (tmp_path / "build").exists()
