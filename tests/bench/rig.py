"""What the benchmarks of whole programs share: a daemon on the simulator, and checks against its truth."""

import contextlib
import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "tests" / "system"), str(ROOT / "client" / "python")]
import gpuvision  # noqa: E402
import harness as system  # noqa: E402

FIVE_MEGAPIXELS = (2448, 2048)
ROW_SECONDS = 120
# A load cycle as long as the ring lets the simulator copy nothing. Points move up to half a pixel a frame.
CYCLE = {
    "simulator.period": 8,
    "memory.buffers": 8,
    "simulator.strain": 0.0005,
    "simulator.shift": [0.7, 0.3],
}


class Wrong(Exception):
    """A result failed its check, and is not timed."""


def require(condition, message):
    if not condition:
        raise Wrong(message)


def give_up(*_):
    raise Wrong(f"no result within {ROW_SECONDS} s")


def run_rows(bench, rows):
    """Calls measure(name) for each wanted (name, measure). One that fails does not stop the others."""
    signal.signal(signal.SIGALRM, give_up)
    for name, measure in rows:
        try:
            signal.alarm(ROW_SECONDS)
            if bench.wanted(name):
                measure(name)
        except (Wrong, gpuvision.Error, AssertionError, subprocess.SubprocessError) as error:
            bench.wrong(name, str(error)[-300:])
        finally:
            signal.alarm(0)


def simulated(size):
    return {"simulator.width": size[0], "simulator.height": size[1], "source.fps": 0, **CYCLE}


@contextlib.contextmanager
def service(bench, settings, **options):
    """A daemon of its own, and a client of it."""
    with tempfile.TemporaryDirectory(prefix="gv") as folder:
        daemon = system.Daemon(Path(folder), {"backend": bench.backend, **settings}, **options)
        try:
            daemon.wait_ready()
            with gpuvision.Client(daemon.control, timeout=120) as client:
                yield client
        finally:
            daemon.close()


def true_motion(truth, x, y):
    dx, dy = x - truth["x"], y - truth["y"]
    return (
        truth["u"] + truth["dudx"] * dx + truth["dudy"] * dy,
        truth["v"] + truth["dvdx"] * dx + truth["dvdy"] * dy,
    )


def check_motion(ok, errors, least_ok):
    require(ok.mean() >= least_ok, f"only {ok.mean():.0%} of the points are ok")
    require(errors[ok].max() < 0.5, f"an ok point is off by {errors[ok].max():.2f} px")
    require(errors[ok].mean() < 0.03, f"points are off by {errors[ok].mean():.3f} px on average")


def check_field(field, least_ok=0.8):
    u, v = true_motion(field["truth"], *field.coordinates())
    check_motion(field["status"] == 0, np.hypot(field["u"] - u, field["v"] - v), least_ok)


def sample(client, topic, count=3):
    with client.subscribe(topic, timeout=120) as messages:
        return [messages.latest() for _ in range(count)]


def listen(client, topic, seconds):
    """What a subscriber written in C sees: count, missed, bytes, rate, delays (p50_us, p99_us) and gaps."""
    endpoint = client.status()["publish"]["gauges_endpoint" if topic == "gauges" else "endpoint"]
    command = [system.BUILD / "tests" / "bench" / "tool_subscriber", endpoint, topic, str(seconds)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def check_open_hole(x, y, u, v, forgive_outliers=False):
    """Holds displacements on open_hole_pair against the table that OpenCorr's authors published."""
    table = np.genfromtxt(system.DATA / "open_hole_pair" / "opencorr_result.csv", delimiter=",", names=True)
    table = table[(table["ZNCC"] > 0.98) & (table["convergence"] < 0.001)]
    # Its points lie two pixels apart, so each stands for the pixels just after it too.
    published = np.full((450, 140), complex("nan"))
    published[table["y"].astype(int) // 2, table["x"].astype(int) // 2] = table["u"] + 1j * table["v"]
    expected = published[y.astype(int) // 2, x.astype(int) // 2]
    errors = abs(u + 1j * v - expected)[np.isfinite(expected)]
    check_motion(errors < (0.5 if forgive_outliers else np.inf), errors, 0.95)
