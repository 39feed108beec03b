"""`gvctl doctor` on made-up machines: a /sys and a /proc/sys/net of the test's own, and a mock driver."""

import json
import os
import shutil
import subprocess

import pytest
from harness import BUILD

PRIVATE = ["unshare", "--map-root-user", "--mount"]
CARD = {"bus/pci/devices/0000:01:00.0/vendor": "0x10de", "bus/pci/devices/0000:01:00.0/class": "0x030000"}
DRIVER = """
#include <string.h>
int cuInit(unsigned flags) { return STATUS; }
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, device ? "Old" : "New"); return 0; }
int cuDeviceGetAttribute(int *out, int key, int device) { *out = key == 75 ? 9 - 3 * device : 0; return 0; }
"""


@pytest.fixture
def doctor(tmp_path):
    if subprocess.run([*PRIVATE, "mount", "--bind", tmp_path, "/sys"], capture_output=True).returncode:
        pytest.skip("made-up machines need user namespaces")

    def examine(sys_files=None, rmem_max=1 << 26, driver=None, shell="true"):
        files = {f"sys/{path}": text for path, text in (sys_files or {}).items()}
        for path, text in {"sys/empty": "", "net/core/rmem_max": rmem_max, **files}.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(f"{text}\n")
        # An empty file hides any real driver.
        (tmp_path / "libcuda.so.1").write_text("")
        if driver:
            if not shutil.which("cc"):
                pytest.skip("the mock driver needs a C compiler")
            defines = [f"-D{key}={value}" for key, value in driver.items()]
            command = ["cc", "-shared", "-fPIC", "-xc", "-", *defines, "-o", tmp_path / "libcuda.so.1"]
            subprocess.run(command, input=DRIVER, text=True, check=True)
        script = (
            f'mount --bind sys /sys && mount --bind net /proc/sys/net && {shell} && exec "$0" --json doctor'
        )
        done = subprocess.run(
            [*PRIVATE, "sh", "-c", script, BUILD / "gvctl"],
            cwd=tmp_path,
            env={**os.environ, "LD_LIBRARY_PATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        report = json.loads(done.stdout)
        assert done.returncode == (0 if report["ok"] else 1)
        return report["findings"]

    return examine


def about(findings, check):
    return [finding for finding in findings if finding["check"] == check]


def test_a_machine_without_a_gpu_is_healthy(doctor):
    findings = doctor()
    assert {finding["check"] for finding in findings} == {
        "driver",
        "memory lock",
        "socket buffer",
        "MTU",
        "permissions",
    }
    assert all(finding["level"] != "problem" for finding in findings)


def test_a_card_without_a_driver_is_a_problem(doctor):
    (finding,) = about(doctor(CARD), "driver")
    assert finding["level"] == "problem"
    assert "install" in finding["fix"]


def test_a_driver_that_does_not_match_its_module_asks_for_a_reboot(doctor):
    (finding,) = about(doctor(CARD, driver={"STATUS": 803, "VERSION": 99000}), "driver")
    assert finding["level"] == "problem"
    assert "reboot" in finding["fix"]


def test_an_old_driver_and_an_old_card_are_named(doctor):
    findings = doctor(CARD, driver={"STATUS": 0, "VERSION": 10020})
    (driver,) = about(findings, "driver")
    assert driver["level"] == "problem"
    assert "CUDA 10.2" in driver["found"]
    assert [card["level"] for card in about(findings, "gpu")] == ["ok", "advice"]


def test_small_limits_come_with_their_fixes(doctor):
    findings = doctor(rmem_max=212992, shell="ulimit -l 64")
    assert "net.core.rmem_max=" in about(findings, "socket buffer")[0]["fix"]
    assert "memlock unlimited" in about(findings, "memory lock")[0]["fix"]
    assert about(doctor(), "socket buffer")[0]["level"] == "ok"


def test_only_connected_ethernet_ports_are_held_to_jumbo_frames(doctor):
    def port(name, mtu, carrier=1, marker="device"):
        return {
            f"class/net/{name}/{k}": v
            for k, v in {"type": 1, "mtu": mtu, "carrier": carrier, marker: ""}.items()
        }

    ports = (
        port("eth0", 1500) | port("eth1", 9000) | port("eth2", 1500, 0) | port("br0", 1500, marker="bridge")
    )
    small, jumbo = about(doctor(ports), "MTU")
    assert "ip link set 'eth0' mtu 9000" in small["fix"]
    assert jumbo["level"] == "ok"


def test_a_usb_camera_brings_a_check_of_the_usb_buffer(doctor):
    classes = {"bInterfaceClass": "ef", "bInterfaceSubClass": "05", "bInterfaceProtocol": "00"}
    files = {f"bus/usb/devices/2-1:1.0/{key}": value for key, value in classes.items()}
    (finding,) = about(doctor(files | {"module/usbcore/parameters/usbfs_memory_mb": 16}), "USB buffer")
    assert "usbfs_memory_mb" in finding["fix"]
