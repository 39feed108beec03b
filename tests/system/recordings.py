"""What the tests of recordings share: a recording daemon, a reader on plain h5py, and specimens."""

import functools
import json

import h5py
import numpy as np
import pytest
from harness import DEADLINE, wait_for
from scipy.interpolate import RectBivariateSpline
from scipy.ndimage import gaussian_filter

DETECTOR = "/entry/instrument/detector"
GAUGES = [
    {"name": "axial", "from": [30, 80], "to": [162, 80]},
    {"name": "across", "from": [96, 30], "to": [96, 130]},
]
MEASURING = {"pipeline": ["correlation", "strain", "gauges"], "gauges": GAUGES, "correlation.step": 16}


@pytest.fixture
def start_recorder(start_daemon, tmp_path):
    """Like start_daemon, for a stopped simulator that measures, drops nothing and records into tmp_path."""
    usual = {**MEASURING, "record.directory": str(tmp_path), "source.autostart": False, "source.fps": 0}
    return lambda settings=None, **options: start_daemon({**usual, **(settings or {})}, **options)


def run_frames(daemon, count):
    daemon.ask("start", count=count)
    wait_for(lambda: daemon.status()["state"] == "stopped", "the end of the run", DEADLINE + count / 200)


def wait_written(daemon, more):
    before = daemon.status()["record"]["written"]
    return daemon.wait_status(lambda status: status["record"]["written"] >= before + more)["record"]


def record(daemon, name, count, **options):
    """Records one run, and returns the file's path."""
    daemon.ask("record", name=name, options=options)
    run_frames(daemon, count)
    return daemon.ask("record", stop=True)["record"]["path"]


def table(path, name):
    """A table's columns, or {} if it is absent."""
    with h5py.File(path, "r", swmr=True) as file:
        group = file.get(name if name.startswith("/") else f"/entry/{name}")
        if group is None:
            return {}
        rows = len(group["seq"])
        return {key: column[:] if key == "bytes" else column[:rows] for key, column in group.items()}


def documents(path, name):
    rows = table(path, name)
    text = rows["bytes"].tobytes()
    return [
        json.loads(text[start : start + size])
        for start, size in zip(rows["offset"], rows["size"], strict=True)
    ]


def assert_same_results(live, replayed, names=("field", "gauges")):
    """Every row and every bit."""
    for name in names:
        ours, theirs = table(live, name), table(replayed, name)
        assert len(ours["seq"]) > 0
        for key in ours.keys() - {"generation"}:
            np.testing.assert_array_equal(theirs[key], ours[key], err_msg=f"{name}/{key}")


@functools.cache
def pattern(size):
    """Gaussian dots, as a smooth function of y and x."""
    y, x = np.arange(-24, 184, 0.5), np.arange(-24, 216, 0.5)
    seeds = np.random.default_rng(3).random((len(y), len(x))) < 0.01 * (1.6 / size) ** 2
    ink = gaussian_filter(seeds * 8 * np.pi * size**2, 2 * size, truncate=6)
    return RectBivariateSpline(y, x, 0.1 + 0.8 * np.exp(-ink))


def dots(x, y, size=1.6):
    """The brightness, from 0 to 1, at these places on the specimen: a row and a column, or two images."""
    return pattern(size)(y, x, grid=x.ndim == 1)


def stretched(strain, poisson=0.3, shift=0.0, noise=0.5, seed=0, size=1.6):
    """A 192 x 160 picture of those dots, stretched along x about its middle."""
    x = (np.arange(192) - 96 - shift) / (1 + strain) + 96
    y = (np.arange(160) - 80) / (1 - poisson * strain) + 80
    grain = np.random.default_rng(seed).normal(0, noise, (160, 192))
    return np.rint(255 * dots(x, y, size) + grain).clip(0, 255).astype(np.uint8)


def save_stack(path, images):
    np.save(path, np.stack(images))
    return str(path)
