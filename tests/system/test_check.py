"""gvctl check, on pictures whose faults are known."""

import json

import numpy as np
import pytest
from recordings import MEASURING, save_stack, stretched
from scipy.ndimage import gaussian_filter


@pytest.fixture
def check(start_daemon, tmp_path):
    def run(images, settings=None):
        files = {"source.type": "files", "source.path": save_stack(tmp_path / "still.npy", images)}
        daemon = start_daemon(
            {**MEASURING, **files, "source.autostart": False, "source.fps": 0, **(settings or {})}
        )
        done = daemon.gvctl("--json", "check", "--frames", str(len(images)))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["check"], daemon

    return run


def still(change=lambda image: image, noise=2, size=1.6):
    clean = change(stretched(0, noise=0, size=size).astype(float))
    grain = np.random.default_rng(1).normal(0, noise, (6, *clean.shape))
    return list(np.rint(clean + grain).clip(0, 255).astype(np.uint8))


@pytest.mark.sanitize
def test_a_good_set_up_is_measured_as_a_run_would_measure_it(check):
    images = still()
    result, daemon = check(images, {"correlation.step": 8})
    assert (result["ready"], result["advice"], result["saturated"]) == (True, [], 0)
    picture = images[0] - images[0].mean()
    falling = [(picture * np.roll(picture, lag, axis=1)).mean() / picture.var() for lag in range(8)]
    assert result["speckle_size_px"] == pytest.approx(
        2 * np.interp(-0.5, -np.array(falling), range(8)), rel=0.1
    )
    assert result["coverage"] == pytest.approx(
        (images[0] < np.percentile(images[0], [5, 95]).mean()).mean(), abs=0.05
    )
    assert 21 <= result["recommended"]["subset"] <= 31 and result["recommended"]["subset"] % 2 == 1
    fields = daemon.subscribe("field")
    daemon.ask("start")
    run = [fields.receive().arrays for _ in images][1:]
    assert result["noise_px"] == pytest.approx(np.nanstd([[each["u"], each["v"]] for each in run]), rel=0.2)
    assert result["noise_microstrain"] == pytest.approx(
        1e6 * np.nanstd([each["exx"] for each in run]), rel=0.25
    )


@pytest.mark.parametrize(
    ("images", "words"),
    [
        (lambda: still(lambda image: image * 1.6), "saturated"),
        (lambda: still(lambda image: image / 8), "contrast"),
        (lambda: still(lambda image: gaussian_filter(image, 3), noise=0.5), "focus"),
        (lambda: still(size=0.6), "too fine"),
        (lambda: still(lambda image: image * 0, noise=0), "No point could be measured"),
        (lambda: [stretched(0, shift=0.3 * n, seed=n) for n in range(4)], "moved"),
    ],
)
def test_it_says_what_to_change(check, images, words):
    result, _ = check(images())
    assert not result["ready"] and any(words in line for line in result["advice"]), result


@pytest.mark.parametrize(("ceiling", "shift"), [(4095, 4), (4095, 0), (1023, 6), (3870, 0)])
def test_clipping_is_seen_wherever_the_camera_tops_out(check, ceiling, shift):
    clean = stretched(0, noise=0).astype(float)
    grain = np.random.default_rng(1).normal(0, ceiling / 200, (6, *clean.shape))
    images = np.rint(clean * ceiling / np.percentile(clean, 72) + grain).clip(0, ceiling).astype(np.uint16)
    result, _ = check(list(images << shift))
    assert result["saturated"] == pytest.approx((images == ceiling).mean(), abs=0.03)
    assert result["contrast"] > 0.5 and any("saturated" in line for line in result["advice"])


def test_sixteen_bits_that_are_not_clipped_pass(check):
    result, _ = check([image.astype(np.uint16) << 8 for image in still()])
    assert (result["advice"], result["saturated"]) == ([], 0)


def test_more_noise_asks_for_a_larger_subset(check):
    result, daemon = check(still(noise=10))
    assert result["recommended"]["subset"] > 31 and result["recommended"]["keep_auto"]
    assert daemon.status()["frames"]["acquired"] == 0
