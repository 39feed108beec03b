"""Specimens as labs have them, with no mask and no settings: cracks, necks, dirt, poor patterns and marks."""

import functools
import json

import numpy as np
import pytest
import specimens
from scipy import ndimage
from specimens import CASES, analyze_folder, analyze_frames, is_wrong

pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="the test specimens are absent")

RIGID = ("grid", "weave", "hot_pixels", "dust", "coarse_speckle", "glare")
BROKEN = ("opening_crack", "shear_crack", "edge_on_texture", "hole_on_blur")
NECKED = ("neck", "narrow_neck")
ALL = (*RIGID, *BROKEN, *NECKED, "crazed_paint")


@functools.cache
def scored(name):
    frames, truth = getattr(specimens.renderer(), name)(specimens.SEED)
    return *specimens.score(frames, truth), truth


@pytest.mark.parametrize("name", ALL)
def test_the_specimen_is_measured_with_a_fair_claim(name):
    figures, _, _ = scored(name)
    assert figures["measured"] >= 0.9
    assert figures["gauges"] >= 0.8
    assert figures["overstated"] <= 2


@pytest.mark.parametrize("name", ALL)
def test_hardly_a_point_is_wrong(name):
    figures, _, _ = scored(name)
    assert figures["wrong"] <= 3
    assert figures["worst"] <= 1


@pytest.mark.parametrize("name", ALL)
def test_no_gauge_is_wrong(name):
    assert scored(name)[0]["wrong_gauges"] == 0


@pytest.mark.parametrize("name", BROKEN)
def test_points_beside_a_break_keep_to_their_side(name):
    assert scored(name)[0]["near"] >= 0.8


@pytest.mark.parametrize("name", RIGID + BROKEN)
def test_unstrained_material_shows_no_strain(name):
    figures, run, truth = scored(name)
    last = run.fields[-1]
    assert np.isfinite(last["e1"])[np.isfinite(truth(0, last["x_px"], last["y_px"])[0])].mean() > 0.8
    assert figures["strain"] < 0.002


@pytest.mark.parametrize("name", NECKED)
def test_a_neck_peaks_as_its_window_should_read(name):
    _, run, truth = scored(name)
    last = run.fields[-1]
    expected = specimens.window_strain(truth, len(run.fields), last["x_px"], last["y_px"])
    crest = last["eyy"][expected == expected.max()]
    assert np.isfinite(crest).mean() > 0.8
    assert np.nanmedian(crest) == pytest.approx(expected.max(), rel=0.05)
    # A window that has lost points is a smaller one.
    assert np.nanmax(last["eyy"]) < 1.25 * expected.max()


def test_a_wide_neck_does_not_pass_for_wear():
    figures, _ = specimens.score(*specimens.renderer().neck(specimens.SEED, width=70))
    assert figures["wrong"] <= 3
    assert figures["measured"] >= 0.9


@pytest.mark.parametrize(
    ("name", "shift", "share"),
    [("printed_dots", (6, 0), 0.9), ("sparse_dots", (3.3, 1.65), 0.5), ("soft_photo", (2.3, 5.6), 0.9)],
)
def test_poor_patterns_give_their_shift(name, shift, share):
    (table,) = analyze_folder(CASES / name).fields
    error = np.maximum(abs(table["u_px"] - shift[0]), abs(table["v_px"] - shift[1]))
    assert np.isfinite(error).mean() > share
    assert not is_wrong(error, table["uncertainty_px"]).any()
    assert np.nanmedian(error) < 0.1


def test_noisy_images_of_low_contrast_are_measured():
    scene, noise = specimens.renderer(), np.random.default_rng(specimens.SEED)
    frames, _ = scene.sliding(
        scene.paint(specimens.SEED),
        specimens.SEED,
        (0, 1.3),
        lambda grey: 40 + grey / 6 + noise.normal(0, 8, grey.shape),
    )
    (table,) = analyze_frames(frames).fields
    error = np.maximum(abs(table["u_px"] - 1.3), abs(table["v_px"] - 0.52))
    assert np.isfinite(error).mean() > 0.9
    assert not is_wrong(error, table["uncertainty_px"]).any()
    assert np.nanmedian(error) < 0.1


def test_faint_texture_is_measured_beside_bold():
    (table,) = analyze_folder(CASES / "faint_beside_bold").fields
    error = np.maximum(abs(table["u_px"] - 1.3), abs(table["v_px"] - 0.4))[table["y_px"] < 170]
    assert np.isfinite(error).all()
    assert np.median(error) < 0.1


def test_pen_dots_give_their_strain():
    gauges = [
        (gauge["from"], gauge["to"]) for gauge in json.loads((CASES / "pen_dots.json").read_text())["gauges"]
    ]
    series = analyze_folder(CASES / "pen_dots", gauges, field=False).series
    for index in range(len(gauges)):
        assert series[f"g{index}_strain"] == pytest.approx([0, 0.008, 0.016], abs=0.0005)


def test_dots_on_a_real_band_are_never_lost():
    strain = specimens.band_strain()
    assert len(strain) == 136 and np.isfinite(strain).all()
    assert strain[[45, 90, 135]] == pytest.approx([0.048, 0.070, 0.087], abs=0.002)


def test_a_real_neck_is_measured_to_the_end():
    share, peak = specimens.real_neck()
    assert share >= 0.97
    assert peak == pytest.approx(0.85, abs=0.08)


def test_a_real_crack_opens_as_another_method_finds():
    assert abs(specimens.real_crack_misses()).max() < 0.3


def marks(shape, strain, seed):
    """Two marks 200 px apart, through a lens that blurs by 0.6 px."""
    y, x = (np.mgrid[:400, :1200] + 0.5) / 4 - 0.5
    dark = np.zeros(x.shape, bool)
    for centre in (150 - 100 * (1 + strain), 150 + 100 * (1 + strain)):
        dark |= shape(x - centre, y - 50)
    grey = ndimage.gaussian_filter(200 - 150.0 * dark, 2.4).reshape(100, 4, 300, 4).mean((1, 3))
    return np.round(grey + np.random.default_rng(seed).normal(0, 1, grey.shape)).astype("u1")


SHAPES = {
    "dot": lambda x, y: np.hypot(x, y) < 5,
    "cross": lambda x, y: (np.minimum(abs(x), abs(y)) < 2) & (np.maximum(abs(x), abs(y)) < 12),
    "line": lambda x, y: abs(x - 0.1 * y) < 2,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_gauges_follow_marks_and_read_only_what_they_fix(shape):
    strains = 0.005 * np.arange(8)
    frames = [marks(SHAPES[shape], strain, seed) for seed, strain in enumerate(strains)]
    series = analyze_frames(frames, [((50, 50), (250, 50))], field=False).series
    assert series["g0_strain"] == pytest.approx(strains, abs=0.0005)
    sliding = series["g0_sliding_px"][1:]
    assert (abs(sliding) < 0.1).all() if shape == "cross" else np.isnan(sliding).all()


def test_a_size_and_a_model_that_are_set_are_obeyed():
    frames, _ = specimens.renderer().narrow_neck(specimens.SEED)

    def used(*settings):
        last = analyze_frames(frames, (), ['correlation.outputs=["subset"]', *settings]).fields[-1]
        ok = np.isfinite(last["u_px"])
        return set(last["subset"][ok]), set(last["order"][ok])

    sides, orders = used()
    assert min(sides) < 31 and orders == {1, 2}
    assert used("correlation.subset=25", "correlation.model=affine") == ({25}, {1})


def test_the_log_says_why_a_photo_goes_unmeasured():
    assert "correlation.subset" in analyze_folder(CASES / "soft_photo", (), ["correlation.subset=21"]).log
    assert "correlation.subset" not in analyze_folder(CASES / "soft_photo").log


def test_strain_claims_its_scatter():
    (table,) = analyze_frames(
        specimens.renderer().sliding(specimens.renderer().paint(3), 3, (0, 0.4))[0]
    ).fields
    ratio = np.sqrt(np.nanmean(table["strain_uncertainty"] ** 2) / np.nanmean(table["exx"] ** 2))
    assert 1 / 1.5 < ratio < 1.5
