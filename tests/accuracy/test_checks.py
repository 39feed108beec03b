"""The accuracy checks are given wrong fields, and must fail."""

import challenge
import numpy as np
import pytest
import specimens
import test_challenge as checks

pytestmark = checks.pytestmark

CHECKS = {
    "shifts": lambda: checks.test_rigid_shifts("sample3_shift", "bspline3", 0.0009, 0.0041),
    "claims": lambda: checks.test_claimed_uncertainty_matches_the_scatter("sample3_shift"),
    "rotation": lambda: checks.test_rotation_from_a_cold_start("Sample9-10.tif", 10),
    "star": lambda: checks.test_spatial_resolution("affine", 68),
    "dice": checks.test_sequence_agrees_with_dice,
    "sine": checks.test_sine_follows_its_command,
}
FAULTS = {
    "zeros": np.zeros_like,
    "lost": lambda values: values * np.nan,
    "too large": lambda values: values * 1.5 + 0.01,
    "noisy": lambda values: values + np.random.default_rng(1).normal(0, 0.2, values.shape),
}


@pytest.fixture(scope="module")
def measured():
    return {}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("check", CHECKS)
def test_a_wrong_field_fails(check, fault, measured, monkeypatch):
    analyze = challenge.analyze

    def spoil(images, **settings):
        key = (*images, *settings.items())
        if key not in measured:
            measured[key] = analyze(images, **settings)
        return [
            table | {name: FAULTS[fault](table[name]) for name in ("u_px", "v_px")} for table in measured[key]
        ]

    monkeypatch.setattr(challenge, "analyze", spoil)
    with pytest.raises(AssertionError):
        CHECKS[check]()


def test_a_wrong_point_is_not_excused_by_a_missing_claim():
    errors, claims = np.array([0.5, 0.5, 0.5, 0.05, np.nan]), np.array([np.nan, 0.01, 0.2, 0.001, np.nan])
    assert list(specimens.is_wrong(errors, claims)) == [True, True, False, False, False]
