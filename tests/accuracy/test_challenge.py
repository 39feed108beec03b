"""The accuracy goals on the public DIC Challenge images, with default settings."""

import challenge
import numpy as np
import pytest

pytestmark = pytest.mark.skipif(not challenge.DATA.is_dir(), reason="the public test images are absent")


@pytest.mark.parametrize(
    ("name", "interpolation", "bias", "scatter"),
    [
        ("sample1_shift", "bspline3", 0.0004, 0.0011),
        ("sample1_shift", "bspline5", 0.0002, 0.0011),
        ("sample3_shift", "bspline3", 0.0009, 0.0041),
    ],
)
def test_rigid_shifts(name, interpolation, bias, scatter):
    series = challenge.shift_series(name, correlation_interpolation=interpolation)
    assert abs(series.bias).max() <= bias
    assert series.scatter.mean() <= scatter


@pytest.mark.parametrize("name", ["sample1_shift", "sample3_shift"])
def test_claimed_uncertainty_matches_the_scatter(name):
    series = challenge.shift_series(name)
    assert abs(np.log(series.claimed / series.scatter)).max() < np.log(1.5)


@pytest.mark.parametrize(("name", "degrees"), [("Sample9-10.tif", 10), ("rotation_170.tif", 170)])
def test_rotation_from_a_cold_start(name, degrees):
    found, measured, worst = challenge.rotation_from_cold(name)
    assert found == pytest.approx(degrees, abs=0.001)
    assert measured == 1
    assert worst < 0.1


@pytest.mark.parametrize(("model", "resolution"), [("affine", 68), ("quadratic", 24)])
def test_spatial_resolution(model, resolution):
    assert challenge.star(correlation_model=model, correlation_smoothing=0)[3] <= resolution


def test_auto_resolves_finer_than_a_fixed_subset_that_is_no_noisier():
    period, noise = challenge.star_trade()
    fixed_period, fixed_noise = challenge.star_trade(correlation_subset=17, correlation_model="affine")
    assert noise < 1.1 * fixed_noise
    assert period < fixed_period / 1.5


@pytest.mark.parametrize("step", [3, 10])
def test_shared_work_ends_where_the_exact_solver_does(step):
    images = challenge.reference_first("open_hole_sequence", "*.tiff")[:9:2]
    settings = {"backend": "cpu", "correlation_step": step, "correlation_outputs": '["iterations"]'}
    shared = challenge.analyze(images, **settings)
    exact = challenge.analyze(images, correlation_start="zero", correlation_tolerance=0.00001, **settings)
    for ours, theirs in zip(shared, exact, strict=True):
        assert np.mean(ours["iterations"] == 1) > 0.5 > 10 * np.mean(theirs["iterations"] == 1)
        gaps = np.array(
            [abs(ours[axis] - theirs[axis]) / theirs["uncertainty_px"] for axis in ("u_px", "v_px")]
        )
        measured = np.isfinite(theirs["u_px"]).sum()
        assert np.isfinite(gaps[0]).sum() > 0.99 * measured
        # Beside the hole the runs may refit a subset differently, which shows in its claim.
        alike = abs(ours["uncertainty_px"] / theirs["uncertainty_px"] - 1) < 0.05
        assert alike.sum() > 0.85 * measured
        assert np.median(gaps[:, alike]) < 0.2
        assert np.percentile(gaps[:, alike], 99) < 1


def test_sequence_agrees_with_dice():
    frames = challenge.against_dice()
    assert frames.measured.min() > 0.98
    assert max(frames.u.max(), frames.v.max()) < 0.012


def test_sine_follows_its_command():
    for _, measured, commanded in challenge.sine():
        assert np.sqrt(np.mean((measured - commanded) ** 2)) < 0.007
        assert np.corrcoef(measured, commanded)[0, 1] > 0.995
