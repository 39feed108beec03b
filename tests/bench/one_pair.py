"""one_pair.py TOOL BACKEND REFERENCE IMAGE STEP SEED_X SEED_Y OUT: what a user's script does with one pair.

It writes the rows x, y, u and v of the points that the tool calls measured.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

SUBSET = 31


def ours(backend, paths, step, _):
    sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "client" / "python"))
    import gpuvision

    images = [np.asarray(Image.open(path).convert("L")) for path in paths]
    field = gpuvision.correlate(*images, {"backend": backend, "correlation.step": step})
    return np.array([*field.coordinates(), field["u"], field["v"]])[:, field["status"] == 0]


def opencv(_, paths, step, __):
    """Pyramidal Lucas-Kanade, whose windows only shift."""
    import cv2

    images = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
    axes = (
        np.arange(-(-SUBSET // 2 // step) * step, side - SUBSET // 2, step) for side in images[0].shape[::-1]
    )
    start = np.stack(np.meshgrid(*axes), axis=2).reshape(-1, 2).astype(np.float32)
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.001
    end, found, _ = cv2.calcOpticalFlowPyrLK(
        *images, start, None, winSize=(SUBSET, SUBSET), maxLevel=4, criteria=stop
    )
    return np.hstack([start, end - start])[found.ravel() == 1].T


def pyvale(_, paths, step, seed):
    from pyvale import dic

    region = np.ones(Image.open(paths[0]).size[::-1], bool)
    options = {"subset_size": SUBSET, "subset_step": step, "max_displacement": min(region.shape) // 4}
    with tempfile.TemporaryDirectory() as out:
        dic.calculate_2d(*paths, region, seed, output_basepath=out, print_level=0, **options)
        result = dic.import_2d(Path(out, "dic_results_*"), ",", False, "column", print_level=0)
    rows = np.array([each.ravel() for each in (result.ss_x, result.ss_y, result.u_px, result.v_px)])
    return rows[:, np.isfinite(rows).all(axis=0)]


if __name__ == "__main__":
    tool, backend, reference, image, step, seed_x, seed_y, out = sys.argv[1:]
    measure = {"gpuvision": ours, "OpenCV": opencv, "pyvale": pyvale}[tool]
    np.save(out, measure(backend, [Path(reference), Path(image)], int(step), [int(seed_x), int(seed_y)]))
