"""pyvale, the peer for correlation on the CPU, on open_hole_pair: 31x31, affine, B-spline, to 0.001 px."""

import importlib.util
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import rig
from PIL import Image
from timing import Bench

bench = Bench()
FOLDER = (rig.system.DATA / "open_hole_pair").resolve()


def correlate(step, threads):
    """The seconds that the call took, and the number of subsets that it measured."""
    from pyvale import dic

    reference, deformed = FOLDER / "oht_cfrp_0.bmp", FOLDER / "oht_cfrp_4.bmp"
    region = np.ones(Image.open(reference).size[::-1], bool)
    with tempfile.TemporaryDirectory() as out:
        options = {"subset_size": 31, "subset_step": step, "num_threads": threads, "print_level": 0}
        started = time.perf_counter()
        dic.calculate_2d(reference, deformed, region, [140, 200], output_basepath=out, **options)
        seconds = time.perf_counter() - started
        result = dic.import_2d(Path(out, "dic_results_*"), ",", False, "column", print_level=0)
    u, v = result.u_px.ravel(), result.v_px.ravel()
    rig.check_open_hole(result.ss_x.ravel(), result.ss_y.ravel(), u, v, forgive_outliers=True)
    return seconds, len(u)


def solver(name):
    """The difference of two grids, so that loading and preparing the images is not held against it."""
    (few_seconds, few), (many_seconds, many) = (correlate(step, 1) for step in (12, 4))
    bench.report(name, (many - few) / (many_seconds - few_seconds), "subsets/s", peer="pyvale")


def whole_job(threads, name):
    """Files to CSV, as `analyze` does, but without the time that Python takes to start and import."""
    bench.report(name, correlate(2, threads)[0], "s", peer="pyvale")


ROWS = {
    "solver/open_hole_pair/1-thread": solver,
    "process/analyze/open_hole_pair/1-thread": partial(whole_job, 1),
    "process/analyze/open_hole_pair/all-threads": partial(whole_job, len(os.sched_getaffinity(0))),
}

if __name__ == "__main__" and not bench.on_gpu:
    if not importlib.util.find_spec("pyvale") or not FOLDER.is_dir():
        bench.skip("solver/open_hole_pair/1-thread", "pyvale, or the public test images, are absent")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)  # importing pyvale leaves a log in the working folder
            rig.run_rows(bench, list(ROWS.items())[: 2 if bench.quick else None])
