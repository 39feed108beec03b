"""`gvctl view PATH` as its page asks it, on each kind of input."""

import json
import os
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BACKEND, analyze, run_program, wait_for
from recordings import GAUGES, record, save_stack, stretched, table
from stereo_scenes import Tube, make_rig, save_pairs, save_rig
from viewing import serve_review

pytestmark = pytest.mark.sanitize

WHOLE = [0, 0, 192, 160, 192]
QUICK = {"backend": BACKEND, "correlation.step": 16}
IMAGES = [stretched(0.005 * n, seed=n).clip(0, 250) for n in range(4)]


class Review:
    def __init__(self, view):
        self.view = view

    def ask(self, cmd, **members):
        reply = self.view.call("request", cmd=cmd, **members)
        assert isinstance(reply, bytes) or reply["ok"], reply
        return reply

    def refusal(self, cmd, **members):
        return self.view.call("request", cmd=cmd, **members)["error"]["message"]

    def idle(self):
        return wait_for(
            lambda: None if "job" in (review := self.ask("status")["review"]) else review, "the job"
        )

    def change(self, settings):
        self.ask("set", settings=settings)
        return self.idle()

    def make(self, what, **members):
        self.ask("make", what=what, **members)
        status = self.idle()
        assert "failure" not in status
        return Path(status["saved"][-1])

    def frame(self, number, view=WHOLE):
        """Its messages by their part, each a header with its arrays among the members."""
        body, parts = self.ask("frame", frame=number, view=view), []
        while body:
            (size,) = struct.unpack_from("<Q", body)
            parts.append(body[8 : 8 + size])
            body = body[8 + size + -size % 8 :]
        found, rest = {}, iter(parts)
        for header in map(json.loads, rest):
            arrays = {
                a["name"]: np.frombuffer(next(rest), a["dtype"]).reshape(a["shape"]) for a in header["arrays"]
            }
            found[header["part"]] = header | arrays
        return found


@pytest.fixture
def stack(tmp_path):
    return save_stack(tmp_path / "pull.npy", IMAGES)


@pytest.fixture
def recording(start_recorder, stack):
    return Path(
        record(start_recorder({"source.type": "files", "source.path": stack, "source.times": 0.5}), "test", 4)
    )


def test_a_recording_shows_its_own_results_and_is_never_altered(recording, tmp_path):
    before = recording.read_bytes()
    with serve_review(tmp_path, recording) as view:
        review = Review(view)
        assert "job" not in review.ask("status")["review"]
        for number in (3, 0, 2):
            shown = review.frame(number)
            assert abs(shown["image"]["image"].astype(int) - IMAGES[number]).max() <= 1
            np.testing.assert_array_equal(shown["field"]["u"], table(recording, "field")["u"][number])
            assert shown["readings"]["gauges"]["strain"][0] == pytest.approx(0.005 * number, abs=1e-4)
            assert shown["readings"]["time_s"] == 0.5 * number

        review.ask("set", settings={"derive.quantities": ["rate", "increment"], "derive.since": 1})
        assert "job" not in review.ask("status")["review"], (
            "what follows from stored results takes no analysis"
        )
        exx = table(recording, "field")["exx"]
        for number in (3, 2):
            field = review.frame(number)["field"]
            np.testing.assert_allclose(field["exx_rate"], (exx[number] - exx[number - 1]) / 0.5, rtol=1e-5)
            np.testing.assert_allclose(field["dexx"], exx[number] - exx[1], rtol=1e-5)
        assert np.isnan(review.frame(0)["field"]["dexx"]).all()

        review.change({"gauges": [{**GAUGES[1], "name": "width"}], "correlation.step": 8})
        assert review.frame(3)["field"]["grid"]["step"] == 8
        curves = review.ask("curves")
        assert curves["frames"] == [0, 1, 2, 3] and curves["gauges"][0]["name"] == "width"
        np.testing.assert_allclose(curves["gauges"][0]["values"], -0.3 * 0.005 * np.arange(4), atol=2e-4)
        assert "on the deformed image" in review.make("report").with_suffix(".html").read_text()
        assert "no such frame" in review.refusal("frame", frame=4, view=WHOLE)
    assert recording.read_bytes() == before


def test_results_alone_take_probes_but_no_new_analysis(stack, tmp_path):
    assert analyze([stack], tmp_path / "run", {"export.formats": ["hdf5"]}).returncode == 0
    with serve_review(tmp_path, "run", "--out", "kept") as view:
        review = Review(view)
        assert "holds no images" in review.refusal("set", settings={"correlation.step": 5})
        review.ask("set", settings={"probes": [{"name": "a", "point": [150, 80]}]})
        wait_for(lambda: review.ask("status")["review"]["probed"] == 3)
        history = review.ask("probes", quantity="u")
        np.testing.assert_allclose(history["means"], [54 * 0.005 * np.arange(1, 4)], atol=0.02)
        shown = review.frame(history["frames"][-1])
        assert shown["image"]["undeformed"] and shown["image"]["file"] == "pull_000003"
        first, second = (review.make("figure", frame=1) for _ in range(2))
        assert (first, second) == (tmp_path / "kept/run.png", tmp_path / "kept/run-2.png")
        assert view.call("download", index=0) == first.read_bytes()
        assert not view.call("download", index=2)["ok"]


def test_an_analysis_is_cancelled_and_taken_up_again(tmp_path):
    long = save_stack(tmp_path / "long.npy", IMAGES * 50)
    with serve_review(tmp_path, long, settings={**QUICK, "correlation.step": 1}) as view:
        review = Review(view)
        wait_for(lambda: review.ask("status")["review"]["progress"], "progress")
        assert "cancel" in review.refusal("make", what="report")
        review.ask("cancel")
        status = review.ask("status")["review"]
        assert status["stale"] and "job" not in status and "failure" not in status
        assert "no results" in review.refusal("make", what="report")
        assert set(review.frame(199)) == {"image", "readings"}
        assert not review.change({"correlation.step": 64})["stale"]
        assert np.nanmean(review.frame(199)["field"]["u"][:, -1]) > 0.3


def test_a_video_and_a_damaged_folder_give_what_they_have(tmp_path):
    encode = [
        "ffmpeg",
        "-v",
        "error",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "gray",
        "-s",
        "192x160",
        "-r",
        "4",
        "-i",
        "-",
    ]
    subprocess.run(
        [*encode, "-c:v", "ffv1", tmp_path / "a.mkv"], input=np.stack(IMAGES).tobytes(), check=True
    )
    with serve_review(tmp_path, "a.mkv", settings=QUICK) as view:
        review = Review(view)
        review.idle()
        for number in (3, 1):
            shown = review.frame(number)
            assert abs(shown["image"]["image"].astype(int) - IMAGES[number]).max() <= 1
            assert shown["readings"]["time_s"] == number / 4

    (tmp_path / "in").mkdir()
    for number, image in enumerate(IMAGES):
        np.save(tmp_path / f"in/{number}.npy", image)
    os.truncate(tmp_path / "in/2.npy", 500)
    with serve_review(tmp_path, "in", settings=QUICK) as view:
        review = Review(view)
        assert "2.npy" in review.idle()["failure"] and "2.npy" in review.refusal("frame", frame=2, view=WHOLE)
        assert np.nanmedian(review.frame(3)["field"]["exx"]) == pytest.approx(0.015, abs=5e-4)


def test_two_cameras_are_reviewed_on_the_first_ones_images(tmp_path):
    rig = make_rig()
    folder = save_pairs(tmp_path / "in", [Tube().pair(rig, 1), Tube(shift=(0, 0, -2)).pair(rig, 1, seed=1)])
    settings = {**QUICK, "stereo.calibration": str(save_rig(tmp_path / "rig.json", rig))}
    with serve_review(tmp_path, folder, settings=settings) as view:
        review = Review(view)
        assert review.idle()["frames"] == 2
        size = review.ask("status")["image"]
        review.change({"probes": [{"name": "a", "point": [size["width"] / 2, size["height"] / 2]}]})
        probes = review.frame(1, [0, 0, size["width"], size["height"], 256])["probes"]
        moved = [
            probes["probe_summary"][0, probes["probes"]["quantities"].index(f"{name}_mm"), 0]
            for name in "uvw"
        ]
        assert np.linalg.norm(moved) == pytest.approx(2, abs=0.01)
        assert "on the deformed image" in review.make("report").with_suffix(".html").read_text()


def test_a_file_in_doubt_names_its_columns_and_blocks_the_report(recording, tmp_path):
    (tmp_path / "load.csv").write_text("Time (s),Load A (N),Load B (N)\n0,0,0\n2,100,400\n")
    with serve_review(tmp_path, recording) as view:
        review = Review(view)
        assert str(tmp_path / "load.csv") in review.ask("tables")["files"]
        assert '3 "Load B (N)"' in review.change({"load.file": "load.csv"})["load_problem"]
        assert "Load B" in review.refusal("make", what="report")
        status = review.change({"load.columns": {"force": 3}})
        assert "load_problem" not in status and "miss the peak" in status["warnings"][0]
        assert review.ask("curves")["channels"] == [
            {"name": "force", "unit": "N", "values": [0, 100, 200, 300]}
        ]


def test_nothing_outlives_a_killed_gvctl(stack, tmp_path):
    with pytest.raises(AssertionError, match="-9"), serve_review(tmp_path, stack, settings=QUICK) as view:
        Review(view).idle()
        assert list((tmp_path / "cache/gpuvision").iterdir())
        view.process.send_signal(signal.SIGKILL)
        view.process.wait()
    wait_for(lambda: not list((tmp_path / "cache/gpuvision").iterdir()), "the scratch folder to go")


def test_abandoned_scratch_is_removed_and_that_in_use_is_not(stack, tmp_path):
    left = tmp_path / "cache/gpuvision/review-killed"
    left.mkdir(parents=True)
    (left / "log").touch()
    with serve_review(tmp_path, stack, settings=QUICK) as first:
        Review(first).idle()
        with serve_review(tmp_path, stack, settings=QUICK):
            assert not left.exists() and len(list(left.parent.iterdir())) == 2
        assert Review(first).make("report").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [(["absent"], 1, "absent"), ([".", "--set", "nonsense=1"], 2, "nonsense"), (["--out", "x"], 2, "PATH")],
)
def test_what_cannot_be_opened_ends_gvctl_with_the_cause(tmp_path, arguments, status, cause):
    done = run_program("gvctl", "view", *arguments, cwd=tmp_path)
    assert done.returncode == status and cause in done.stderr
