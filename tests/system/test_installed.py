"""The package and `make install`, each doing the main job under a real systemd that has no checkout."""

import json
import os
import re
import shutil
import subprocess

import fake_camera
import machine as machines
import numpy as np
import pytest
from harness import BUILD, DATA, ROOT, wait_for

pytestmark = pytest.mark.skipif(not (ROOT / "Makefile").exists(), reason="packaging needs the source tree")

SMALL = {"simulator": {"width": 192, "height": 160}, "backend": "cpu"}
# Hold the programs as they are: these tests pack the build under test and never change it.
FROZEN = [f"BUILD={os.path.relpath(BUILD, ROOT)}", "DEPS=0", "COMPILES=", "--assume-old=all"]


def make(*arguments):
    environment = {key: value for key, value in os.environ.items() if key != "MAKEFLAGS"}
    done = subprocess.run(
        ["make", *FROZEN, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def package():
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("the package needs dpkg-dev")
    make("deb")
    (path,) = BUILD.glob("gpuvision_*.deb")
    return path


@pytest.fixture
def machine(package, tmp_path):
    if reason := machines.obstacle():
        pytest.skip(reason)
    # Nothing but what the package declares, so a missing dependency shows.
    depends = machines.output_of("dpkg-deb", "--field", package, "Depends")
    names = [entry.split()[0] for entry in depends.split(",")]
    (tmp_path / "machine").mkdir()
    booted = machines.Machine(machines.bootstrap([*names, "make"]), tmp_path / "machine")
    try:
        booted.wait_booted()
        yield booted
    finally:
        booted.shut_down()


def configure(machine, name, settings):
    machine.must(f"echo '{json.dumps(settings)}' >/etc/gpuvision/{name}.json")


@pytest.fixture
def installed(machine, package):
    machine.receive(package, "/tmp/gpuvision.deb")
    machine.must("dpkg --install /tmp/gpuvision.deb")
    configure(machine, "gpuvisiond", SMALL)
    return machine


def status(machine, options=""):
    return json.loads(machine.must(f"gvctl {options} --json status"))


def unit_property(machine, name, unit="gpuvisiond"):
    return machine.must(f"systemctl show --value --property {name} {unit}")


def assert_measures(machine, options=""):
    wait_for(lambda: status(machine, options).get("field", {}).get("solved", 0) > 2, "solved fields")
    field = status(machine, options)["field"]
    assert field["ok"] > 0.9 * field["measurable"] > 0


def test_install_honours_prefix_and_destdir_and_keeps_settings(tmp_path):
    stage = tmp_path / "a stage"
    places = [f"DESTDIR={stage}", "PREFIX=/opt/gv"]
    make("install", *places)
    assert all(path.startswith("opt/gv/") for path in files_under(stage))
    unit = (stage / "opt/gv/lib/systemd/system/gpuvisiond@.service").read_text()
    assert "ExecStart=/opt/gv/bin/gpuvisiond --config /opt/gv/etc/gpuvision/%i.json" in unit

    settings = stage / "opt/gv/etc/gpuvision/gpuvisiond.json"
    settings.write_text('{"backend": "cpu"}')
    make("install", *places)
    make("uninstall", *places)
    assert files_under(stage) == {"opt/gv/etc/gpuvision/gpuvisiond.json"}
    assert settings.read_text() == '{"backend": "cpu"}'


def test_package_holds_its_parts(package):
    listing = machines.output_of("dpkg-deb", "--contents", package)
    for part in (
        "lib/systemd/system/gpuvisiond@.service",
        "lib/sysusers.d/gpuvision.conf",
        "lib/libgpuvision.so",
        "lib/pkgconfig/gpuvision.pc",
        "include/gpuvision.h",
        "lib/udev/rules.d/70-gpuvision.rules",
        "share/doc/gpuvision/examples/camera.json",
        "share/man/man1/gvctl.1.gz",
        "share/man/man8/gpuvisiond.8.gz",
        "share/bash-completion/completions/gvctl",
    ):
        assert f"./usr/{part}" in listing


def test_service_measures_records_reloads_and_stops(installed):
    installed.must("systemctl start gpuvisiond")
    assert "running" in installed.must("gvctl status")
    assert_measures(installed)
    pid = unit_property(installed, "MainPID")
    assert installed.must(f"stat -c %U /proc/{pid}") == "gpuvision"

    installed.must("gvctl record one")
    wait_for(lambda: status(installed)["record"]["written"] > 1, "recorded frames")
    installed.must("gvctl record --stop; gpuvisiond analyze /var/lib/gpuvision/one.h5 --out /tmp/tables")

    configure(installed, "gpuvisiond", {**SMALL, "correlation": {"step": 7}})
    installed.must("systemctl reload gpuvisiond")
    wait_for(lambda: json.loads(installed.must("gvctl --json get"))["settings"]["correlation"]["step"] == 7)
    assert unit_property(installed, "MainPID") == pid

    entries = map(json.loads, installed.must(f"journalctl --output json _PID={pid}").splitlines())
    assert any(entry["_TRANSPORT"] == "journal" and "GPUVISION_EVENT" in entry for entry in entries)
    installed.must("systemctl stop gpuvisiond")
    assert unit_property(installed, "Result") == "success"


@pytest.mark.skipif(not DATA.is_dir(), reason="the public test images are absent")
def test_the_installed_program_measures_real_images(installed):
    for name, pattern in (("0", "*Reference*"), ("1", "*X0.50 Y0.50*")):
        (image,) = (DATA / "sample3_shift").glob(pattern)
        installed.receive(image, f"/tmp/{name}.tif")
    installed.must("gpuvisiond analyze /tmp/0.tif /tmp/1.tif --out /tmp/tables")
    table = np.genfromtxt(installed.must("cat /tmp/tables/1.csv").splitlines(), delimiter=",", names=True)
    assert len(table) > 1000
    assert abs(np.array([table["u_px"], table["v_px"]]) - 0.5).max() < 0.03


def test_a_gige_camera_works_inside_the_sandbox(installed):
    configure(installed, "gpuvisiond", {"backend": "cpu", **fake_camera.SETTINGS})
    installed.must("systemctl start gpuvisiond")
    assert status(installed)["state"] == "waiting"
    installed.receive(fake_camera.TOOLS / "tool_fake_camera", "/opt/camera")
    installed.must("chmod +x /opt/camera; systemd-run sh -c 'sleep infinity | /opt/camera'")
    assert_measures(installed)
    assert "GV01" in installed.must("gvctl camera list")  # the machine's network is its own


def test_watchdog_restarts_a_frozen_daemon_but_not_wrong_settings(installed):
    installed.must(
        "mkdir /etc/systemd/system/gpuvisiond.service.d; cd /etc/systemd/system/gpuvisiond.service.d;"
        "printf '[Service]\\nWatchdogSec=4\\nTimeoutAbortSec=1\\nLimitCORE=0\\n' >quick.conf;"
        "systemctl daemon-reload; systemctl start gpuvisiond; sleep 6"
    )
    assert unit_property(installed, "NRestarts") == "0"
    installed.must("systemctl kill --signal STOP gpuvisiond")
    wait_for(lambda: unit_property(installed, "NRestarts") == "1", "a restart")
    wait_for(lambda: unit_property(installed, "ActiveState") == "active", "the new daemon")
    assert "Watchdog timeout" in installed.must("journalctl --unit gpuvisiond")
    assert_measures(installed)

    configure(installed, "gpuvisiond", {"correlation": {"stepp": 7}})
    assert installed.run("systemctl restart gpuvisiond").returncode != 0
    assert unit_property(installed, "ActiveState") == "failed"
    wait_for(lambda: "correlation.stepp" in installed.must("journalctl --unit gpuvisiond"), "the reason")


def test_instances_run_side_by_side_and_go_with_the_package(installed):
    for name, width in (("left", 192), ("2", 224)):
        configure(installed, name, {**SMALL, "simulator": {"width": width, "height": 160}})
    installed.must("systemctl enable --now gpuvisiond gpuvisiond@left gpuvisiond@2")
    for name, width in (("left", 192), ("2", 224)):
        assert_measures(installed, f"--name {name}")
        assert status(installed, f"--name {name}")["image"]["width"] == width

    installed.must(
        "touch /var/lib/gpuvision/kept.h5; dpkg --purge gpuvision; test -e /var/lib/gpuvision/kept.h5"
    )
    assert installed.must("systemctl list-units --no-legend 'gpuvisiond*'") == ""
    assert installed.must("find /etc/systemd -name 'gpuvision*'") == ""


def test_only_the_group_may_control_it(installed):
    installed.must("useradd member -G gpuvision; useradd stranger; systemctl start gpuvisiond")
    assert "running" in installed.must("gvctl status", user="member")
    for command in ("gvctl status", "gvctl doctor"):
        refused = installed.run(command, user="stranger")
        assert refused.returncode == 1
        assert "usermod -aG gpuvision" in refused.stdout + refused.stderr


def test_units_are_valid_and_score_under_three(installed):
    for unit in ("gpuvisiond.service", "gpuvisiond@left.service"):
        assert installed.must(f"systemd-analyze verify --man=no {unit} 2>&1") == ""
        score = re.search(
            r"exposure level for \S+ (\d+\.\d)", installed.must(f"systemd-analyze security {unit}")
        )
        assert float(score[1]) < 3


def test_make_install_outlives_the_checkout(machine, tmp_path):
    built = "gpuvisiond", "gvctl", "libgpuvision.so.0", "libraries.mk"
    programs = [os.path.relpath(BUILD / name, ROOT) for name in built]
    sources = ["Makefile", "config", "systemd", "docs", "daemon/library/gpuvision.h", "client/examples"]
    subprocess.run(["tar", "-cf", tmp_path / "checkout.tar", *sources, *programs], cwd=ROOT, check=True)
    machine.receive(tmp_path / "checkout.tar", "/tmp/checkout.tar")
    machine.must(
        "mkdir /src; cd /src; tar -xf /tmp/checkout.tar;"
        f"make {' '.join(FROZEN)} install; cd /; rm -r /src; systemctl start gpuvisiond"
    )
    assert machine.must("command -v gvctl") == "/usr/local/bin/gvctl"
    assert_measures(machine)
