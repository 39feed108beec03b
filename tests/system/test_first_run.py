"""What a new user meets first: the display of `make run`, and the sample settings."""

import json
import os
import re
import signal
import subprocess

import pytest
from harness import BACKEND, BUILD, DEADLINE, ROOT, set_options, wait_for


def start_demo(runtime, output, settings):
    ports = {"publish.endpoint": "tcp://127.0.0.1:*", "publish.gauges_endpoint": "tcp://127.0.0.1:*"}
    command = [
        ROOT / "config/scripts/run-demo",
        BUILD,
        *set_options({"backend": BACKEND, **ports, **settings}),
    ]
    with output.open("w") as file:
        environment = {**os.environ, "GPUVISION_RUNTIME_DIR": str(runtime)}
        return subprocess.Popen(command, env=environment, stdout=file, stderr=file, start_new_session=True)


def assert_nothing_is_left(demo):
    with pytest.raises(ProcessLookupError):
        os.killpg(demo.pid, 0)


def test_the_stereo_demo_shows_the_specimen_coming_nearer(runtime, tmp_path, monkeypatch):
    monkeypatch.setenv("STEREO", "1")
    demo = start_demo(runtime, tmp_path / "out", {"correlation.step": 20})

    def depths():
        return [float(w) for w in re.findall(r"w_mm +mm +([-+]\S+)\n", (tmp_path / "out").read_text())]

    try:
        wait_for(lambda: min(depths(), default=0) < -0.1, "motion towards the cameras")
    finally:
        os.killpg(demo.pid, signal.SIGINT)
    assert demo.wait(DEADLINE) == 0


def test_the_demo_shows_measured_beside_true_until_ctrl_c(runtime, tmp_path):
    demo = start_demo(runtime, tmp_path / "out", {})

    def strained():
        rows = re.findall(r"exx +% +(\S+) +(\S+) ", (tmp_path / "out").read_text())
        return [(float(measured), float(true)) for measured, true in rows if float(true) > 0.2]

    try:
        measured, true = wait_for(strained, "a strained specimen")[0]
    finally:
        os.killpg(demo.pid, signal.SIGINT)
    assert demo.wait(DEADLINE) == 0
    assert measured == pytest.approx(true, abs=0.1)
    assert "http://127.0.0.1:" in (tmp_path / "out").read_text()
    assert_nothing_is_left(demo)


def test_the_demo_ends_with_a_daemon_that_refuses_to_start(runtime, tmp_path):
    demo = start_demo(runtime, tmp_path / "out", {"correlation.subset": 30})
    assert demo.wait(DEADLINE) == 2
    assert "correlation.subset" in (tmp_path / "out").read_text()
    assert_nothing_is_left(demo)


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/**/*.json")), ids=lambda path: path.name)
def test_sample_settings_are_accepted(path, start_daemon):
    simulator = {"source.type": "simulator", "simulator.width": 2040, "simulator.height": 600}
    daemon = start_daemon({**simulator, "source.autostart": False}, arguments=["--config", path])
    stages = json.loads(path.read_text()).get("pipeline")
    assert stages in (None, daemon.status()["pipeline"])
