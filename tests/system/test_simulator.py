"""The simulator's stated truth is what correlation measures."""

import numpy as np
import pytest
from speckle_images import median_ok


@pytest.mark.parametrize("bits", [8, 12])
def test_measured_values_match_the_truth(start_daemon, bits):
    motion = {"period": 8, "strain": 0.02, "rotation": 1.5, "shift": [1.5, -2], "bits": bits}
    settings = {f"simulator.{key}": value for key, value in motion.items()}
    daemon = start_daemon({**settings, "source.autostart": False, "source.fps": 0})
    fields = daemon.subscribe("field")
    daemon.ask("start", count=5)
    field = fields.until(lambda message: message["seq"] == 4)
    truth, grid = field["truth"], field["grid"]
    assert (truth["u"], truth["v"]) == pytest.approx((1.5, -2))
    assert truth["exx"] == pytest.approx((1.02**2 - 1) / 2)

    rows, columns = np.nonzero(field.arrays["status"] == 0)
    dx = grid["x0"] + grid["step"] * columns - truth["x"]
    dy = grid["y0"] + grid["step"] * rows - truth["y"]
    for name in "uv":
        true = truth[name] + truth[f"d{name}dx"] * dx + truth[f"d{name}dy"] * dy
        assert np.abs(field.arrays[name][rows, columns] - true).max() < 0.02
    for name in ("exx", "eyy", "exy"):
        assert median_ok(field, name) == pytest.approx(truth[name], abs=1e-4)
