"""Installing the Python package, and its examples."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from harness import DEADLINE, ROOT, run_program

PACKAGE = ROOT / "client" / "python"
GAUGE = {"pipeline": ["gauges"], "gauges": [{"name": "axial", "from": [40, 80], "to": [150, 80]}]}
# No index and no build isolation: only the setuptools that is already here.
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--quiet"]


def pip(command, *arguments):
    subprocess.run([sys.executable, "-m", "pip", command, *OFFLINE, *arguments], check=True)


@pytest.fixture
def clone(tmp_path):
    pytest.importorskip("wheel")
    shutil.copytree(PACKAGE, tmp_path / "clone/client/python", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path / "clone"


def assert_works(site, daemon):
    assert (site / "gpuvision" / "py.typed").exists()
    script = f"import gpuvision; print(gpuvision.__file__, gpuvision.Client({daemon.control!r}).snap().shape)"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=site, text=True)
    assert output == f"{site}/gpuvision/__init__.py (160, 192)\n"


def test_install_from_a_wheel(clone, tmp_path, start_daemon):
    pip("wheel", "--wheel-dir", tmp_path, clone / "client/python")
    version = re.search(r"\d+\.\d+\.\d+", run_program("gpuvisiond", "--version").stdout)[0]
    pip("install", "--target", tmp_path / "site", tmp_path / f"gpuvision-{version}-py3-none-any.whl")
    assert_works(tmp_path / "site", start_daemon())


@pytest.mark.skipif(not shutil.which("git"), reason="git is absent")
def test_install_from_a_git_url(clone, tmp_path, start_daemon):
    script = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm test"
    subprocess.run(script, shell=True, cwd=clone, check=True)
    pip("install", "--target", tmp_path / "site", f"git+file://{clone}#subdirectory=client/python")
    assert_works(tmp_path / "site", start_daemon())


def start_example(name, daemon, *arguments):
    path = os.pathsep.join([str(PACKAGE), *sys.path])
    environment = {**os.environ, "PYTHONPATH": path, "GPUVISION_CONTROL": daemon.control, "MPLBACKEND": "Agg"}
    command = [sys.executable, PACKAGE / "examples" / name, *map(str, arguments)]
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def finish(example, status):
    output, errors = example.communicate(timeout=DEADLINE)
    assert example.returncode == status, errors
    return output, errors


def test_live_plot_draws_a_field(start_daemon, tmp_path):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    finish(start_example("live_plot.py", start_daemon(), 3, tmp_path / "plot.png"), 0)
    middle = pyplot.imread(tmp_path / "plot.png")[180:300, 200:400, :3]
    assert (np.ptp(middle, axis=2) > 0.1).mean() > 0.9, "the field is not in colour"


def test_force_feed_reaches_subscribers(start_daemon):
    daemon = start_daemon(GAUGE)
    channels = daemon.subscribe("channels")
    example = start_example("force_feed.py", daemon, 1)
    message = channels.until(lambda message: np.isfinite(message.arrays["values"]).any())
    assert message["names"] == ["force"]
    assert 3 <= message.arrays["values"][0] <= 7
    finish(example, 0)


def assert_stops(example, status, reason):
    output, errors = finish(example, status)
    assert output.splitlines()[-1] == "speed +0.0000 mm/s"
    assert "no safety device" in errors
    assert reason in errors


def test_strain_loop_stops_at_its_target(start_daemon):
    daemon = start_daemon({**GAUGE, "source.fps": 100, "simulator.period": 20, "simulator.noise": 0})
    assert_stops(start_example("strain_loop.py", daemon, "axial", 0.01, DEADLINE), 0, "")


def test_strain_loop_stops_on_a_stale_gauge(start_daemon):
    daemon = start_daemon(GAUGE)
    example = start_example("strain_loop.py", daemon, "axial", 0.5, 2)
    assert re.match(r"speed \+2\d\.", example.stdout.readline())
    daemon.ask("stop")
    assert_stops(example, 1, "stale")


def test_strain_loop_stops_on_a_lost_gauge(start_daemon):
    daemon = start_daemon({**GAUGE, "simulator.shift": [60, 0]})  # carries one end out of view
    assert_stops(start_example("strain_loop.py", daemon, "axial", 0.5, DEADLINE), 1, "lost")
