"""The help, manual pages and shell completion that gvctl makes from its tables."""

import re
import shutil
import subprocess

import pytest
from harness import ROOT, run_program


def commands():
    listing = run_program("gvctl", "--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)\b", listing, re.MULTILINE)


def rendered(program):
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    source = run_program("gvctl", "manual", program).stdout
    command = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=400n"]
    page = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", check=True)
    assert page.stderr == ""
    return page.stdout


def complete(*words):
    script = run_program("gvctl", "completion").stdout
    script += 'COMP_WORDS=(gvctl "$@"); COMP_CWORD=$#; _gvctl; echo "${COMPREPLY[@]}"'
    shell = subprocess.run(["bash", "-c", script, "-", *words], capture_output=True, text=True, check=True)
    return set(shell.stdout.split())


def test_every_command_and_option_is_in_the_manual_page():
    page = rendered("gvctl")
    assert {"status", "camera set", "view"} <= set(commands())
    assert run_program("gvctl", "help", "camera", "set").stdout.count("camera set FEATURE VALUE") == 1
    for name in commands():
        described = run_program("gvctl", *name.split(), "--help")
        assert described.returncode == 0
        assert re.search(rf"^ +{name}\b", page, re.MULTILINE)
        for option in re.findall(r"^  (--[a-z-]+)", described.stdout, re.MULTILINE):
            assert option in page


def test_every_command_is_in_the_docs():
    docs = (ROOT / "docs" / "gvctl.md").read_text()
    assert [name for name in commands() if f"`{name}" not in docs] == []


def test_every_setting_is_in_the_daemons_manual_page(start_daemon):
    page = rendered("gpuvisiond")
    for row in start_daemon({"source.autostart": False}).ask("describe")["settings"]:
        assert row["key"] in page
        assert row["help"] in " ".join(page.split())


def test_completion_follows_the_tables():
    assert complete("") == {name.split()[0] for name in commands()}
    assert complete("--name", "stop", "sta") == {"start", "status"}
    assert complete("--control", "tcp", ":", "//rig", ":", "5555", "mem") == {"memory"}
    assert complete("camera", "") == {"list", "features", "get", "set", "execute"}
    assert complete("camera", "get", "") == set()
    assert complete("memory", "ma") == {"mapped", "managed"}
    assert complete("--json", "watch", "field", "ga") == {"gauges"}
    assert complete("set", "correlation.su") == {"correlation.subset="}
    assert complete("start", "--cou") == {"--count"}
