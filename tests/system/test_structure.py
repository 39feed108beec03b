"""What holds the sources and the manual to their stated shape."""

import graphlib
import re
import subprocess

import pytest
from harness import BUILD, ROOT

pytestmark = pytest.mark.skipif(not (ROOT / "Makefile").exists(), reason="this needs the source tree")


def symbols(source, option):
    command = ["nm", "--extern-only", option, BUILD / "obj" / f"{source.relative_to(ROOT)}.o"]
    return {line.split()[-1] for line in subprocess.check_output(command, text=True).splitlines()}


def test_the_engines_files_call_each_other_one_way():
    sources = list((ROOT / "daemon/engine").glob("*.c"))
    homes = {symbol: source.name for source in sources for symbol in symbols(source, "--defined-only")}
    calls = {source.name: {homes[s] for s in symbols(source, "-u") if s in homes} for source in sources}
    order = list(graphlib.TopologicalSorter(calls).static_order())
    assert order.index("events.c") < order.index("run.c") < order.index("engine.c")


@pytest.mark.parametrize(
    ("file", "included", "allowed"),
    [
        ("daemon/engine/a.c", "pipeline/pipeline.h", True),
        ("daemon/pipeline/stages/a.c", "engine/engine.h", False),
        ("client/a.c", "source/source.h", False),
        ("daemon/new/a.c", "base/error.h", False),
    ],
)
def test_lint_holds_the_order_of_includes(tmp_path, file, included, allowed):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f'#include "{included}"\n')
    done = subprocess.run([ROOT / "config/scripts/check-includes", file], cwd=tmp_path, capture_output=True)
    assert (done.returncode == 0) == allowed == (done.stderr == b"")


@pytest.mark.parametrize(
    ("pairs", "compiles"), [('A, "a", B, "b"', True), ('A, "a"', False), ('A, "a", A, "b", B, "c"', False)]
)
def test_the_compiler_checks_a_choices_words(pairs, compiles):
    source = f'#include "schema/choices.h"\ntypedef enum {{ A, B }} e;\nGV_ENUM_CHOICES(words, e, {pairs});\n'
    command = ["gcc", "-std=gnu2x", "-Werror=switch", "-fsyntax-only", f"-I{ROOT}/daemon", "-xc", "-"]
    assert (subprocess.run(command, input=source, text=True, capture_output=True).returncode == 0) == compiles


def test_the_protocol_lists_every_topic_and_event():
    sources = "".join(path.read_text() for path in (ROOT / "daemon").rglob("*.[ch]"))
    events = set(re.findall(r'GV_EVENT_(?:INFO|WARNING|ERROR),\s*"(\w+)"', sources))
    topics = set(
        re.findall(r'\[GV_TOPIC_\w+\] = "(\w+)"', sources) + re.findall(r'MAKES\(\w+, \w+, "(\w+)"', sources)
    )
    assert len(events) > 25 and len(topics) >= 8
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs/protocol.md").read_text(), re.M)
    assert (events | topics) - set(re.findall(r"`(\w+)`", " ".join(rows))) == set()
