"""Pictures and movies, read back with Pillow, ffmpeg and Matplotlib's colours."""

import subprocess

import matplotlib
import numpy as np
import pytest
from harness import analyze, run_program, set_options
from PIL import Image
from recordings import GAUGES, save_stack, stretched

MARK = (214, 94, 0)


def frames_of(path):
    ask = ["ffprobe", "-v", "error", "-show_entries", "stream=width,height", "-of", "csv=p=0", path]
    width, height = map(int, subprocess.check_output(ask).split(b",")[:2])
    decode = ["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    return np.frombuffer(subprocess.check_output(decode), np.uint8).reshape(-1, height, width, 3)


def near(picture, colour, within=12):
    return abs(picture.astype(int) - colour).max(axis=-1) < within


def colour_of(name, share):
    return 255 * np.array(matplotlib.colormaps[name](share)[:3])


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    images = [stretched(0.005 * n, shift=3 * n, seed=n) for n in range(4)]
    return save_stack(tmp_path_factory.mktemp("stack") / "pull.npy", images)


@pytest.fixture(scope="module")
def results(stack, tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    settings = {"gauges": GAUGES, "source.times": 1, "export.formats": ["hdf5"]}
    assert analyze([stack], out, settings).returncode == 0
    return out / "results.h5"


def export(results, out, settings, *arguments):
    return run_program("gvctl", "export", results, "--out", out, *set_options(settings), *arguments)


def figure(results, out, settings, *arguments):
    done = export(results, out, {"export.formats": ["png"], **settings}, *arguments)
    assert done.returncode == 0, done.stderr
    return np.asarray(Image.open(out / "overlays/pull_000003.png"))


@pytest.mark.parametrize("size", [(1001, 700), (400, 1500), (200, 200)])
def test_a_picture_has_the_size_that_was_chosen(results, tmp_path, size):
    picture = figure(results, tmp_path, {"export.size": size})
    assert picture.shape == (size[1], size[0], 3)
    assert near(picture, colour_of("viridis", 0.5)).any()


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"export.quantity": "v"}, "coolwarm"),
        ({"export.quantity": "u"}, "viridis"),
        ({"export.colours": "inferno"}, "inferno"),
    ],
)
def test_colours_diverge_for_signed_values_or_are_chosen(results, tmp_path, settings, name):
    bar = figure(results, tmp_path, settings)[60:-70, 600]
    for share in (0.1, 0.5, 0.9):
        assert near(bar, colour_of(name, share), 6).any()


def test_diverging_colours_keep_zero_in_their_middle(results, tmp_path):
    settings = {"export.quantity": "u", "export.colours": "diverging", "export.range": [-20, 60]}
    bar = figure(results, tmp_path, settings)[36:-44, 600].astype(int)
    assert abs(bar - colour_of("coolwarm", 0.5)).sum(1).argmin() / len(bar) == pytest.approx(0.75, abs=0.02)


def test_results_are_drawn_on_their_own_images_when_those_are_given(results, stack, tmp_path):
    plain = figure(results, tmp_path / "plain", {})
    assert analyze([stack], tmp_path / "run", {"export.formats": ["png"]}).returncode == 0
    ran = np.asarray(Image.open(tmp_path / "run/overlays/pull_000003.png"))
    np.testing.assert_array_equal(figure(results, tmp_path / "own", {}, "--images", stack), ran)
    assert (plain != ran).mean() > 0.3
    other = save_stack(tmp_path / "other.npy", [stretched(0)] * 4)
    done = export(results, tmp_path / "no", {}, "--images", other)
    assert done.returncode == 2 and "not the images" in done.stderr


def test_a_movie_marks_each_field_on_the_curve(results, tmp_path):
    (tmp_path / "load.csv").write_text("Time (s),Load (N)\n0,0\n1,900\n2,1000\n3,500\n")
    settings = {"export.formats": ["mp4"], "load.file": str(tmp_path / "load.csv"), "specimen.area": 10}
    done = export(results, tmp_path / "out", {**settings, "export.size": [960, 540]})
    assert done.returncode == 0, done.stderr
    frames = frames_of(tmp_path / "out/movie.mp4")
    assert frames.shape == (3, 540, 960, 3)
    (y1, x1), (y2, x2), (y3, x3) = (np.argwhere(near(frame[:, 620:], MARK, 30)).mean(0) for frame in frames)
    assert (x3 - x2) / (x2 - x1) == pytest.approx(1, abs=0.05) and x2 > x1
    assert (y3 - y2) / (y1 - y2) == pytest.approx(5, abs=0.3) and y1 > y2
    first, last = (frame[200:300, 150:300].mean(axis=(0, 1)) for frame in frames[[0, 2]])
    assert first[2] > first[1] and last[1] > last[2] + 80, "one scale for all: violet, then yellow"
    assert "--force" in export(results, tmp_path / "out", settings).stderr
    assert export(results, tmp_path / "out", settings, "--force").returncode == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [".gpuvision-files", "movie.mp4"]


def test_analyze_makes_a_movie_with_no_gauge(stack, tmp_path):
    done = analyze([stack], tmp_path, {"export.formats": ["hdf5", "mp4"], "export.size": [640, 360]})
    assert done.returncode == 0, done.stderr
    assert [near(frame[:, 400:], MARK, 40).any() for frame in frames_of(tmp_path / "movie.mp4")] == [True] * 3


def test_a_movie_that_cannot_be_made_says_why(results, stack, tmp_path):
    odd = export(results, tmp_path / "no", {"export.formats": ["mp4"], "export.size": [641, 360]})
    assert odd.returncode == 2 and "even" in odd.stderr
    bare = run_program(
        "gpuvisiond", "export", results, "--out", tmp_path / "no", "--format=mp4", env={"PATH": ""}
    )
    assert bare.returncode == 1 and "install ffmpeg" in bare.stderr
    assert "add hdf5" in analyze([stack], tmp_path / "no", {"export.formats": ["mp4"]}).stderr
    assert not (tmp_path / "no").exists()
