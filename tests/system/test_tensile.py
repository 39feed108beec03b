"""Tensile results, against published values and against curves whose results follow from their law."""

import json

import numpy as np
import pytest
from harness import run_program, set_options
from photos import run_on
from recordings import GAUGES, save_stack, stretched
from scipy.optimize import brentq

KEYS = {"E_GPa", "Rp02_MPa", "ReH_MPa", "ReL_MPa", "Rm_MPa", "Ag_percent", "At_percent", "poisson", "n", "r"}
E, POISSON = 200000, 0.3
# BAM's own: the cross-section, E, Rp0.2, ReH and Rm. No straight line through Zd3 has BAM's E.
BAM = {
    "Zx1": (120.636, 194, 375, 380, 514),
    "Zx2": (120.444, 199, 374, 379, 504),
    "Zx4": (120.014, 196, 382, 388, 519),
    "Zy1": (120.679, 210, 396, 399, 508),
    "Zy2": (120.71, 214, 390, 399, 507),
    "Zy3": (120.663, 206, None, 408, 505),
    "Zd3": (120.707, None, None, 396, 511),
}


def report(path, tmp_path, settings=None):
    return run_program(
        "gpuvisiond", "report", path, "--out", tmp_path / "t.html", "--force", *set_options(settings or {})
    )


def results_of(path, tmp_path, settings=None):
    done = report(path, tmp_path, settings)
    assert done.returncode == 0, done.stderr
    tensile = json.loads((tmp_path / "t.json").read_text())["tensile"]
    assert set(tensile) == KEYS
    return tensile


def save_curve(tmp_path, *columns):
    headings = ["Strain (mm/mm)", "Stress (MPa)", "Transverse strain (mm/mm)"][: len(columns)]
    np.savetxt(
        tmp_path / "curve.csv", np.transpose(columns), "%.9g", ",", header=",".join(headings), comments=""
    )
    return tmp_path / "curve.csv"


def polyline(corners, noise=0.0):
    strains, stresses = np.transpose(corners)
    along = np.linspace(0, len(corners) - 1, 200 * (len(corners) - 1) + 1)
    strain, stress = (np.interp(along, range(len(corners)), values) for values in (strains, stresses))
    return strain, stress + np.random.default_rng(1).normal(0, noise, stress.size)


@pytest.mark.parametrize("name", BAM)
def test_steels_agree_with_bam(shared_data, tmp_path, name):
    area, modulus, *strengths = BAM[name]
    found = results_of(
        shared_data / f"after_test/curves/bam_S355_{name}.csv", tmp_path, {"specimen.area": area}
    )
    assert modulus is None or found["E_GPa"] == pytest.approx(modulus, rel=0.025)
    for key, strength in zip(("Rp02_MPa", "ReH_MPa", "Rm_MPa"), strengths, strict=True):
        assert strength is None or found[key] == pytest.approx(strength, abs=1.5)
    assert 0.94 * found["ReH_MPa"] < found["ReL_MPa"] < found["ReH_MPa"]
    # The extensometer was taken off early.
    assert found["Ag_percent"] is found["At_percent"] is found["poisson"] is found["r"] is None


def test_aluminium_has_no_yield_point(shared_data, tmp_path):
    path = shared_data / "after_test/curves/nist_AA6xxx_T4.csv"
    refused = report(path, tmp_path)
    assert refused.returncode == 2 and 'load.units={"stress": "MPa"}' in refused.stderr
    found = results_of(path, tmp_path, {"load.units": {"stress": "MPa"}})
    assert found["ReH_MPa"] is found["ReL_MPa"] is None
    assert found["E_GPa"] == pytest.approx(68.9, rel=0.025)
    assert (found["Rp02_MPa"], found["Rm_MPa"]) == pytest.approx((176.1, 316.7), abs=1.5)
    assert found["Ag_percent"] == pytest.approx(19.44, abs=0.05)


def test_a_film_agrees_with_its_machine(shared_data, tmp_path):
    path = shared_data / "after_test/exports/zwick_german.txt"
    assert "specimen.area" in report(path, tmp_path).stderr
    found = results_of(path, tmp_path, {"specimen.area": 11.4 * 0.2})
    assert found["Rm_MPa"] == pytest.approx(37.9483, abs=1e-3)
    assert found["At_percent"] == pytest.approx(309.236, rel=0.01)


def test_the_title_block_may_give_the_area(shared_data, tmp_path):
    found = results_of(shared_data / "after_test/exports/instron_titleblock.csv", tmp_path)
    assert found["Rm_MPa"] == pytest.approx(22840 / 38.1553)


@pytest.mark.sanitize
def test_a_power_law_gives_every_result(tmp_path):
    strength, n, r, zero = 600, 0.18, 1.7, 0.001

    def engineering(plastic):
        """From the true plastic strain; the elastic strain is a small part of the stretch."""
        true = strength * plastic**n
        return (np.sqrt(np.exp(2 * plastic) + 4 * true / E) - np.exp(plastic)) * E / 2

    plastic = np.concatenate([np.zeros(60), np.geomspace(0.001, 0.3, 1500), [0.5]])
    stress = engineering(plastic)
    stress[:60], stress[-1] = np.linspace(0, stress[60], 60), 0
    strain = np.expm1(plastic) + stress / E
    across = np.expm1(-plastic * r / (1 + r)) - POISSON * stress / E
    found = results_of(save_curve(tmp_path, strain + zero, stress, across - zero), tmp_path)
    peak = brentq(lambda at: engineering(at + 1e-6) - engineering(at), 0.05, 0.3)
    expected = {
        "E_GPa": E / 1000,
        "poisson": POISSON,
        "Rp02_MPa": engineering(np.log1p(0.002)),
        "ReH_MPa": None,
        "ReL_MPa": None,
        "Rm_MPa": engineering(peak),
        "Ag_percent": 100 * np.expm1(peak),
        "At_percent": 100 * strain[-2],
        "n": n,
        "r": r,
    }
    assert found == pytest.approx(expected, rel=3e-3)
    page = (tmp_path / "t.html").read_text()
    for drawn in (
        "0.2% offset",
        "Rp0.2",
        "Rm",
        "Ag",
        "At",
        "power law of n",
        "slope of r",
        "slope of Poisson&apos;s ratio",
    ):
        assert f"</i>{drawn}</span>" in page
    assert "No conformity" in page


def test_a_yield_point_above_the_strength_with_a_transient(tmp_path):
    corners = [(0, 0), (0.002, 400), (0.0021, 300), (0.0024, 330), (0.02, 325), (0.15, 380), (0.25, 340)]
    found = results_of(save_curve(tmp_path, *polyline(corners)), tmp_path)
    assert [found[key] for key in ("ReH_MPa", "ReL_MPa", "Rm_MPa", "At_percent")] == pytest.approx(
        [400, 325, 380, 25]
    )


@pytest.mark.parametrize(
    ("corners", "noise"),
    [
        ([(0, 0), (0.002, 400), (0.01, 410), (0.1, 500)], 2),
        ([(0, 0), (0.002, 400), (0.004, 410), (0.004, 395), (0.0041, 411), (0.1, 500)], 0),
        ([(0, 0), (0.002, 400), (0.008, 420), (0.05, 380)], 0),
    ],
    ids=["noise", "a pause", "an early neck"],
)
def test_other_falls_are_no_yield_point(tmp_path, corners, noise):
    found = results_of(save_curve(tmp_path, *polyline(corners, noise)), tmp_path)
    assert found["ReH_MPa"] is None and found["Rp02_MPa"] == pytest.approx(405, abs=6)


def test_an_unloaded_or_compressed_specimen_has_not_broken(tmp_path):
    strain, stress = polyline([(0, 0), (0.002, 400), (0.05, 500), (0.0475, 0)])
    for step in (1, 50):
        kept = np.r_[:400, 400:601:step]
        found = results_of(save_curve(tmp_path, strain[kept], stress[kept]), tmp_path)
        assert found["At_percent"] is found["Ag_percent"] is None
    found = results_of(save_curve(tmp_path, -strain, -stress), tmp_path)
    assert {key for key in found if found[key] is not None} == {"E_GPa"}


@pytest.mark.parametrize("afterwards", [0.03, 0.0001, np.nan])
def test_an_extensometer_that_was_taken_off_gives_no_elongation(tmp_path, afterwards):
    strain, stress = polyline([(0, 0), (0.002, 400), (0.03, 450), (0.15, 500), (0.25, 420)])
    strain[401:] = afterwards + (afterwards < 0.03) * np.linspace(0, 1e-5, 400)
    found = results_of(save_curve(tmp_path, strain, stress), tmp_path)
    assert found["Rm_MPa"] == 500 and found["Ag_percent"] is found["At_percent"] is None


@pytest.mark.parametrize(
    ("heading", "words"), [("Elongation", "no column is a strain"), ("Strain", "load.units")]
)
def test_a_strain_in_doubt_is_refused(tmp_path, heading, words):
    (tmp_path / "in.csv").write_text(f"{heading},Stress (MPa)\n0,0\n0.5,100\n1.5,200\n")
    done = report(tmp_path / "in.csv", tmp_path)
    assert done.returncode == 2 and words in done.stderr


def test_headings_stay_text_and_another_json_is_kept(tmp_path):
    (tmp_path / "in.csv").write_text(
        "<b>Strain %,Stress MPa\n" + "".join(f"{n / 100},{20 * n}\n" for n in range(40))
    )
    (tmp_path / "t.json").write_text("{}")
    assert report(tmp_path / "in.csv", tmp_path).returncode == 0
    assert (
        "&lt;b&gt;Strain" in (tmp_path / "t.html").read_text() and (tmp_path / "t.json").read_text() == "{}"
    )
    assert json.loads((tmp_path / "t.report.json").read_text())["tensile"]["E_GPa"] == pytest.approx(200)


def test_from_images_and_a_machines_file(tmp_path):
    strains = np.concatenate([np.linspace(0, 0.006, 25), np.linspace(0.007, 0.02, 14)])
    stresses = np.minimum(70000 * strains, 420 + 2000 * (strains - 0.006))
    stack = save_stack(tmp_path / "pull.npy", [stretched(e, 0.33, seed=n) for n, e in enumerate(strains)])
    rows = "".join(f"{12 + n / 2};{stress / 100}\n" for n, stress in enumerate(stresses))
    (tmp_path / "load.csv").write_text("Zeit [s];Kraft [kN]\n" + rows.replace(".", ","))
    settings = {"gauges": GAUGES, "source.times": 0.5, "export.formats": ["csv", "hdf5"]}
    run_on([stack], tmp_path / "out", settings)
    assert set(results_of(tmp_path / "out" / "results.h5", tmp_path).values()) == {None}
    late = {"load.file": str(tmp_path / "load.csv"), "load.offset": 12, "specimen.area": 10}
    found = results_of(tmp_path / "out" / "results.h5", tmp_path, late)
    assert found["E_GPa"] == pytest.approx(70, rel=0.02) and found["poisson"] == pytest.approx(0.33, abs=0.02)
    assert found["Rp02_MPa"] == pytest.approx(420 + 2000 * 0.002 / (1 - 2 / 70), abs=1)
    assert found["Ag_percent"] is found["At_percent"] is None
