"""A tensile test as a lab keeps it: a folder of pictures of a tall specimen, and the machine's CSV."""

import functools

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates, spline_filter

WIDTH, HEIGHT, FRAMES = 260, 520, 25
AREA, MODULUS, YIELD, INTERVAL = 20.0, 70e3, 280.0, 0.5
TOP = 40  # the row that the fixed grip holds
LATE = 3.0  # the machine's time at the first picture


def strain_at(seconds):
    """At rest for a second, then slowly through the elastic range, and then faster."""
    return np.interp(seconds, [1, 6, INTERVAL * (FRAMES - 1)], [0, YIELD / MODULUS, 0.06])


def stress_at(seconds):
    strain = strain_at(seconds)
    plastic = np.maximum(strain - YIELD / MODULUS, 0)
    return MODULUS * (strain - plastic) + 3000 * plastic - 35000 * plastic**2


@functools.cache
def specimen():
    y, x = np.indices((HEIGHT, WIDTH))
    noise = gaussian_filter(np.random.default_rng(4).normal(size=y.shape), 1.3)
    half_width = 62 + 34 * np.clip((abs(y - 250) - 150) / 50, 0, 1) ** 2
    inside = gaussian_filter((abs(x - WIDTH / 2) < half_width) * 1.0, 0.8)
    return spline_filter(14 + inside * (125 + 95 * np.tanh(noise / noise.std())))


def picture(strain, neck=0.0, seed=0):
    """`neck` is the extra strain at the crest of a band across the middle."""
    rows = np.arange(-200.0, HEIGHT + 200)
    local = strain + neck * np.exp(-(((rows - 250) / 45) ** 2))
    moved = rows + np.cumsum(local) - np.cumsum(local)[200 + TOP]
    y = np.interp(np.arange(HEIGHT), moved, rows)[:, None]
    x = WIDTH / 2 + (np.arange(WIDTH) - WIDTH / 2) / (1 - 0.33 * np.interp(y, rows, local))
    grey = map_coordinates(specimen(), np.broadcast_arrays(y, x), prefilter=False, mode="nearest")
    return (
        np.rint(grey + np.random.default_rng(seed).normal(0, 0.5, grey.shape)).clip(0, 254).astype(np.uint8)
    )


def save_test(base):
    """Gives the folder, `specimen 7`, which has `machine.csv` beside it. A neck forms after 4% of strain."""
    folder = base / "specimen 7"
    folder.mkdir()
    for frame in range(FRAMES):
        strain = strain_at(frame * INTERVAL)
        neck = 2 * max(strain - 0.04, 0)
        # The gauge from y = 120 to 380 still reads `strain`.
        uniform = strain - neck * 45 * np.sqrt(np.pi) / 260
        Image.fromarray(picture(uniform, neck, frame)).save(folder / f"img_{frame:03}.png", compress_level=1)
    times = np.arange(0, LATE + INTERVAL * (FRAMES - 1) + 0.01, 0.05)
    rows = "".join(f"{t:.2f};{AREA * stress_at(t - LATE) / 1000:.5f}\r\n".replace(".", ",") for t in times)
    (base / "machine.csv").write_text(f"Specimen;7\r\n\r\nTime;Load\r\n(s);(kN)\r\n{rows}")
    return folder
