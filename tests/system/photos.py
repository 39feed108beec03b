"""Folders of small images, told apart by how far the pattern has moved, and `analyze` on them."""

import functools

import numpy as np
from harness import analyze, read_table
from PIL import Image
from scenes import speckle

STEP_PX = 0.5
GAUGE = {"name": "axial", "from": [40, 80], "to": [140, 80]}
QUICK = {"gauges": [GAUGE], "correlation.step": 40}


@functools.cache
def photo(number):
    return Image.fromarray(speckle((STEP_PX * number, 0)))


def save_photos(folder, names, exif=None):
    """The n-th name shows n steps. `exif` gives each one's tags."""
    folder.mkdir(exist_ok=True)
    for number, name in enumerate(names):
        photo(number).save(folder / name, **({"exif": exif[number]} if exif else {}))
    return folder


def taken_at(time, fraction=None, zone=None):
    tags = Image.Exif()
    tags[0x0132] = "2030:01:01 00:00:00"  # when it was last saved
    own = {0x9003: time, 0x9291: fraction, 0x9011: zone}
    tags[0x8769] = {tag: value for tag, value in own.items() if value}
    return tags.tobytes()


def series_in(out):
    return np.atleast_1d(read_table(out / "series" / "time_series.csv"))


def run_on(inputs, out, settings=None, *arguments):
    """The time series and the log of a run that must succeed."""
    result = analyze(inputs, out, {**QUICK, **(settings or {})}, *arguments)
    assert result.returncode == 0, result.stderr
    return series_in(out), result.stderr


def refusal_of(inputs, out, settings=None):
    result = analyze(inputs, out, {**QUICK, **(settings or {})})
    assert result.returncode == 2, result.stderr
    assert not out.exists()
    return result.stderr
