"""A test goes on when its daemon is killed or restarted."""

import json
import shutil
import signal

import numpy as np
import pytest
from harness import analyze, read_table, run_program, wait_for
from recordings import GAUGES, MEASURING, documents, stretched, table, wait_written

SCALE = {"scale.from": [0, 0], "scale.to": [100, 0], "scale.distance": 25}
CYCLE = (0.005, 0.01, 0.005, 0)


class Rig:
    """A daemon that measures the frames that it is shown, and can be started again."""

    def __init__(self, start_daemon, settings):
        self.start_daemon, self.settings, self.daemon = start_daemon, settings, None
        self.start()

    def start(self, edits=None, **options):
        self.settings = {**self.settings, **(edits or {})}
        self.daemon = self.start_daemon(self.settings, after=self.daemon, **options)
        self.gauges = self.daemon.subscribe("gauges", endpoint="gauges_endpoint")
        self.fields = self.daemon.subscribe("field")
        return self.daemon

    def crash(self, edits=None, **options):
        self.daemon.kill()
        return self.start(edits, **options)

    def show(self, *strains):
        """The gauges' last readings. The field is left in .field."""
        for strain in strains:
            self.daemon.push(stretched(strain) if np.isscalar(strain) else strain)
            reading, self.field = self.gauges.receive(), self.fields.receive().arrays
        return reading.arrays

    def settle(self):
        """Waits until the state is saved, as every command does."""
        self.daemon.set({})


@pytest.fixture
def rig(start_daemon, tmp_path):
    return Rig(start_daemon, {**MEASURING, "source.type": "stream", "record.directory": str(tmp_path)})


def export(out, *recordings):
    done = run_program("gpuvisiond", "export", *recordings, "--out", out)
    assert done.returncode == 0, done.stderr
    return read_table(out / "series" / "time_series.csv"), done.stderr


def remove_solver_states(state_home):
    for file in state_home.glob("*/.state-*/parcel-*"):
        if file.stat().st_size != stretched(0).size:
            file.unlink()


def assert_not_measured(rig):
    readings = rig.show(0.01, 0.01)
    assert np.isnan(readings["strain"]).all()
    assert np.isnan(rig.field["u"]).all()
    assert readings["status"].all()
    assert rig.field["status"].all()
    status = rig.daemon.status()
    assert status["resume"]["state"] == "failed"
    assert "NaN until a reference" in status["message"]


@pytest.mark.sanitize
def test_a_killed_daemon_keeps_its_settings_mask_reference_tares_and_cycles(rig):
    mask = np.ones((160, 192), np.uint8)
    mask[:50, :50] = 0
    rig.show(0)
    rig.daemon.set({**SCALE, "correlation.step": 12})
    rig.daemon.ask("mask", arrays={"image": mask})
    rig.show(*CYCLE, *CYCLE, 0.005, 0.01)
    rig.daemon.ask("tare", name="across")
    before, field, settings = rig.show(0.01), rig.field, rig.daemon.ask("get")["settings"]
    assert before["cycle_gaps"].tolist() == [0, 0]

    for _ in range(2):
        daemon = rig.crash()
    after = rig.show(0.01)
    assert daemon.ask("get")["settings"] == settings
    assert after["strain"] == pytest.approx([0.01, 0], abs=1e-4)
    assert after["length_mm"] == pytest.approx(before["length_mm"], abs=1e-3)
    np.testing.assert_allclose(rig.field["u"], field["u"], atol=0.005)
    np.testing.assert_array_equal(rig.field["status"], field["status"])
    assert after["cycles"].tolist() == before["cycles"].tolist() == [2, 2]
    assert after["cycle_gaps"].tolist() == [1, 1]
    assert rig.show(0.005)["cycles"].tolist() == [3, 3]
    assert daemon.status()["resume"]["state"] == "resumed"
    assert daemon.status()["resume"]["gap_s"] > 0


def test_chained_references_outlast_a_pattern_that_has_changed_wholly(rig, state_home):
    def aged(age, strain):
        young, old = stretched(strain) - 128.0, stretched(strain)[::-1] - 128.0
        return np.rint(128 + 0.5 * (np.cos(age * np.pi / 2) * young + np.sin(age * np.pi / 2) * old)).astype(
            np.uint8
        )

    before = rig.show(*(aged(age, 0.02 * age) for age in np.linspace(0, 1, 30)), aged(1, 0.02))
    field, followed = rig.field, np.abs(rig.field["u"]) < 3
    assert before["strain"][0] == pytest.approx(0.02, abs=0.005)
    assert followed.mean() > 0.3
    rig.settle()
    rig.crash()
    assert rig.show(aged(1, 0.02))["strain"] == pytest.approx(before["strain"], abs=3e-4)
    np.testing.assert_allclose(rig.field["u"][followed], field["u"][followed], atol=0.02)
    rig.daemon.kill()
    remove_solver_states(state_home)
    rig.start()
    assert np.isnan(rig.show(aged(1, 0.02))["strain"]).all()


@pytest.mark.sanitize
def test_a_recording_goes_on_in_parts_that_are_read_as_one(rig, tmp_path):
    strains = np.arange(9) * 0.002
    rig.daemon.ask("record", name="long")
    live = [rig.show(strain)["strain"][0] for strain in strains[:3]]
    rig.daemon.wait_status(lambda status: status["record"]["written"] == 3)
    rig.crash()
    rig.crash()
    live += [rig.show(strain)["strain"][0] for strain in strains[3:6]]
    assert rig.daemon.close()
    rig.start()
    live += [rig.show(strain)["strain"][0] for strain in strains[6:]]
    rig.daemon.ask("record", stop=True)
    assert live == pytest.approx(strains, abs=1e-4)

    parts = sorted(tmp_path.glob("*.h5"))
    assert [part.name for part in parts] == ["long.h5", "long.part2.h5", "long.part3.h5"]
    np.testing.assert_array_equal(table(parts[2], "reference")["data"], [stretched(0)])
    assert table(parts[1], "gaps")["cause"].tolist() == [3]
    assert any(event["type"] == "resume" and event["gap_s"] > 0 for event in documents(parts[2], "log"))
    for name, inputs in {"first": parts[:1], "last": parts[2:], "all": parts}.items():
        series, _ = export(tmp_path / name, *inputs)
        np.testing.assert_array_equal(series["axial_strain"].astype(np.float32), live)
        assert (np.diff(series["time_s"]) > 0).all()
        assert len(list((tmp_path / name).glob("long_*.csv"))) == 9
    assert analyze(parts[:1], tmp_path / "again").returncode == 0
    replayed = read_table(tmp_path / "again" / "series" / "time_series.csv")
    for column in ("axial_strain", "axial_cycle_gaps", "time_s"):
        np.testing.assert_array_equal(replayed[column], series[column])
    assert run_program("gpuvisiond", "report", parts[0], "--out", tmp_path / "long.html").returncode == 0
    page = (tmp_path / "long.html").read_text()
    assert "9 frames" in page
    assert page.count("the daemon was down") == 2

    shutil.move(parts[1], tmp_path / "aside")
    series, log = export(tmp_path / "without", parts[0])
    assert len(series) == 6
    assert "Part 2 of this test" in log


def test_what_was_edited_wins_and_the_rest_stays(rig, tmp_path):
    rig.daemon.set({"specimen.area": 5, "strain.window": 7, "report.lens": "50 mm"})
    rig.daemon.ask("record", name="edited")
    rig.show(0, *CYCLE, 0.01)
    rig.daemon.ask("tare", name="axial")
    rig.daemon.wait_status(lambda status: status["record"]["written"] == 6)
    third = {"name": "third", "from": [40, 40], "to": [150, 40]}
    daemon = rig.crash({"specimen.area": 6, "report.lens": "", "gauges": [third, *GAUGES]})
    settings = daemon.ask("get")["settings"]
    assert (settings["specimen"]["area"], settings["report"]["lens"], settings["strain"]["window"]) == (
        6,
        "",
        7,
    )
    readings = rig.show(0.01)
    assert readings["strain"] == pytest.approx([0.01, 0, -0.003], abs=1e-4)
    assert readings["cycles"].tolist() == [0, 1, 1]
    daemon.ask("record", stop=True)
    series, log = export(tmp_path / "out", tmp_path / "edited.h5")
    assert len(series) == 6
    assert "edited.part2.h5 is of the same test but has other" in log


@pytest.mark.parametrize("harm", ["manifest", "parcel-*", "all", "tares", "source", "settings"])
def test_what_cannot_be_resumed_reads_nan_until_a_reference(rig, state_home, harm):
    rig.show(0, 0.01)
    rig.daemon.ask("tare")
    rig.daemon.set({"correlation.pyramid.first": 1})
    rig.daemon.kill()
    for file in state_home.glob(f"*/.state-*/{harm}"):
        file.write_bytes(file.read_bytes()[:-5] + b"wrong")
    if harm == "tares":
        remove_solver_states(state_home)
    if harm == "all":
        shutil.rmtree(state_home)
    rig.start({"source": {"camera.binning": 2}, "settings": {"correlation.pyramid.last": 2}}.get(harm))
    assert_not_measured(rig)
    assert "no gauge has a reading" in rig.daemon.refusal("tare")
    rig.daemon.ask("stop")
    rig.daemon.ask("start")
    rig.crash()
    assert_not_measured(rig)
    rig.daemon.ask("reference")
    assert rig.show(0, 0.004)["strain"][0] == pytest.approx(0.004, abs=1e-4)
    assert "message" not in rig.daemon.status()


def test_frames_of_another_size_do_not_replace_the_resumed_reference(rig):
    rig.show(0, 0.01)
    rig.settle()
    rig.crash()
    assert np.isnan(rig.show(stretched(0.01)[:150, :180].copy())["strain"]).all()
    assert rig.show(0.01)["strain"][0] == pytest.approx(0.01, abs=1e-4)


def test_a_clean_end_or_fresh_begins_a_new_test(rig, state_home):
    rig.daemon.set({"specimen.area": 5})
    rig.show(0, 0.01)
    assert rig.daemon.close()
    assert not list(state_home.glob("*/.state-*"))
    assert "resume" not in rig.start().status()
    rig.daemon.ask("record", name="dropped")
    assert rig.show(0.01)["strain"][0] == pytest.approx(0, abs=1e-5)
    daemon = rig.crash(arguments=["--fresh"])
    assert rig.show(0.02)["strain"][0] == pytest.approx(0, abs=1e-5)
    assert daemon.status()["record"]["state"] == "idle"


def test_a_start_that_fails_leaves_the_state(rig, start_daemon):
    rig.show(0, 0.01)
    rig.settle()
    rig.daemon.kill()
    wrong = start_daemon(
        {**rig.settings, "publish.endpoint": "ipc:///absent/x"}, after=rig.daemon, wait=False
    )
    assert wrong.process.wait(60) == 1
    rig.start()
    assert rig.show(0.01)["strain"][0] == pytest.approx(0.01, abs=1e-4)


def test_each_daemon_has_its_own_state_and_keeps_it_on_another_endpoint(rig, start_daemon, tmp_path):
    rig.daemon.set({"specimen.area": 5})
    rig.daemon.kill()
    assert start_daemon(rig.settings).ask("get")["settings"]["specimen"]["area"] is None
    daemon = rig.start({"control.endpoint": f"ipc://{rig.daemon.folder}/other"})
    assert daemon.ask("get")["settings"]["specimen"]["area"] == 5

    service = {"STATE_DIRECTORY": str(tmp_path / "service")}
    first = start_daemon(env=service)
    first.ask("stop")
    first.kill()
    assert list((tmp_path / "service").glob(".state-*/manifest"))
    assert start_daemon(after=first, env=service).status()["state"] == "stopped"


def test_a_lost_gpu_is_no_end_of_the_test(start_recorder):
    settings, faulty = {"source.fps": 20}, "tests/system/tool_faulty_daemon"
    daemon = start_recorder(settings, program=faulty)
    daemon.ask("start")
    daemon.wait_status(lambda status: status["frames"]["processed"] > 3)
    (daemon.folder / "lost").touch()
    assert daemon.process.wait(60) == 1
    reading = start_recorder(settings, after=daemon).subscribe("gauges").receive()
    assert reading["frame_id"] > 4
    assert reading.arrays["strain"][0] == pytest.approx(
        0.005 * (1 - np.cos((reading["frame_id"] - 1) * np.pi / 30)), abs=2e-4
    )


def test_an_armed_and_counted_recording_keeps_its_terms(rig, tmp_path):
    options = {"trigger": "gauge", "trigger_level": 0.005, "count": 4}
    rig.daemon.ask("record", name="armed", options=options)
    rig.show(0, 0.002)
    rig.settle()
    assert rig.crash().status()["record"]["state"] == "armed"
    rig.show(0.004, 0.006, 0.007)
    assert rig.daemon.close()
    assert rig.start().status()["record"]["state"] == "recording"
    rig.show(0.008, 0.009, 0.01, 0.011)
    rig.daemon.wait_status(lambda status: status["record"]["state"] == "idle")
    series, _ = export(tmp_path / "out", tmp_path / "armed.part3.h5")
    assert series["axial_strain"] == pytest.approx([0.007, 0.008, 0.009, 0.01], abs=1e-4)


def test_a_watched_folder_goes_on_after_its_last_image(start_daemon, tmp_path):
    settings = {**MEASURING, "source.type": "files", "source.path": str(tmp_path), "source.watch": True}
    for number in range(3):
        np.save(tmp_path / f"shot{number}.npy", stretched(0.002 * number))
    daemon = start_daemon(settings)
    daemon.wait_status(lambda status: status["frames"]["processed"] == 3)
    daemon.ask("stop")
    daemon.kill()
    np.save(tmp_path / "shot3.npy", stretched(0.006))
    daemon = start_daemon(settings, after=daemon)
    gauges = daemon.subscribe("gauges")
    daemon.ask("start")
    reading = gauges.receive()
    assert (reading["file"], reading["time_s"]) == ("shot3", None)
    assert reading.arrays["strain"][0] == pytest.approx(0.006, abs=1e-4)


def test_a_reload_applies_only_what_was_edited(start_daemon, runtime):
    config = runtime / "config.json"
    config.write_text(json.dumps({"specimen.area": 4, "strain.window": 7, "report.lens": "old"}))
    daemon = start_daemon(arguments=["--config", config])
    daemon.set({**SCALE, "specimen.area": 5, "report.lens": "set"})
    daemon.ask("mask", arrays={"image": np.ones((160, 192), np.uint8)})
    config.write_text(json.dumps({"specimen.area": 4, "report.lens": "new"}))
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "was reloaded" in daemon.log(), "the reload")
    settings = daemon.ask("get")["settings"]
    assert (settings["scale"]["distance"], settings["specimen"]["area"]) == (25, 5)
    assert (settings["report"]["lens"], settings["strain"]["window"]) == ("new", 5)
    assert daemon.status()["mask"] == "array"


@pytest.mark.parametrize("given", [False, True])
def test_time_runs_on_from_the_reference(rig, given):
    def time_at(seconds):
        rig.daemon.push(stretched(0), time_ns=str((1_700_000_000 + seconds) * 10**9 + 1000))
        return rig.gauges.receive()["time_s"], rig.fields.receive()["time_s"]

    if given:
        rig.daemon.ask("reference", arrays={"image": stretched(0)})
    assert [time_at(5), time_at(7)] == [(0, 0), (2, 2)]
    rig.settle()
    rig.crash()
    assert time_at(9_000_006) == (9_000_001, 9_000_001)


def test_a_first_part_that_holds_nothing_still_names_the_test(rig, tmp_path):
    rig.show(0)
    rig.daemon.ask("record", name="brief")
    rig.crash()
    rig.show(0.01)
    rig.daemon.ask("record", stop=True)
    series, _ = export(tmp_path / "out", tmp_path / "brief.h5")
    assert series["axial_strain"] == pytest.approx(0.01, abs=1e-4)


def test_a_camera_rig_comes_back_from_a_power_cut(camera, start_camera_daemon, tmp_path):
    camera.power_on()
    settings = {"record.directory": str(tmp_path)}
    daemon = start_camera_daemon(settings)
    daemon.wait_state("running")
    daemon.ask("camera", action="set", name="ExposureTime", value=1234)
    reference = daemon.subscribe("field").receive()["reference"]
    daemon.ask("record", name="rig")
    wait_written(daemon, 2)
    daemon.kill()
    camera.power_off()
    daemon = start_camera_daemon(settings, after=daemon)
    fields = daemon.subscribe("field")
    camera.power_on()
    field = fields.receive()
    assert (field["reference"], field.get("is_reference")) == (reference, None)
    assert field["points_ok"] > 0
    assert daemon.ask("camera", action="get", name="ExposureTime")["feature"]["value"] == 1234
    wait_written(daemon, 2)
    daemon.ask("record", stop=True)
    first, second = (table(tmp_path / name, "reference")["data"] for name in ("rig.h5", "rig.part2.h5"))
    np.testing.assert_array_equal(second, first)
