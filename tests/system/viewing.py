"""Runs `gvctl view`, and a headless browser that talks to loopback only."""

import contextlib
import http.client
import json
import os
import shutil
import signal
import subprocess
from urllib.parse import urlsplit

import pytest
from harness import BUILD, set_options

PATIENCE = 60.0


class View:
    def __init__(self, url, process=None):
        self.process = process
        self.url = url
        self.port = urlsplit(url).port
        self.token = urlsplit(url).fragment

    def fetch(self, method, path, body=None, **headers):
        """The response, with its bytes in .body."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)) as connection:
            connection.request(method, path, body, {name.replace("_", "-"): v for name, v in headers.items()})
            response = connection.getresponse()
            response.body = response.read()
            return response

    def call(self, name, **body):
        response = self.fetch("POST", f"/api/{name}", json.dumps(body), X_Token=self.token)
        is_json = response.getheader("Content-Type") == "application/json"
        return json.loads(response.body) if is_json else response.body


@contextlib.contextmanager
def _serve(*arguments, **options):
    with subprocess.Popen(
        [BUILD / "gvctl", "--json", *arguments], stdout=subprocess.PIPE, **options
    ) as process:
        try:
            yield View(json.loads(process.stdout.readline())["url"], process)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0, f"exit status {process.returncode}"


def serve_view(control, *options):
    return _serve("--control", control, *options, "view")


def serve_review(folder, *arguments, settings=None):
    """It works in the folder, and has its scratch files in `cache` there."""
    options = set_options(settings or {})
    return _serve(
        "view", *arguments, *options, cwd=folder, env={**os.environ, "XDG_CACHE_HOME": f"{folder}/cache"}
    )


@contextlib.contextmanager
def open_browser(width=1280, height=800):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromedriver"):
        pytest.skip("Chromium and its driver are not installed")
    options = webdriver.ChromeOptions()
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in (
        "headless=new",
        "no-sandbox",  # tests may run as root, and load only our own page
        "disable-gpu",
        "disable-dev-shm-usage",
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        "no-first-run",
        "no-proxy-server",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"window-size={width},{height}",
    ):
        options.add_argument(f"--{flag}")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as browser:
        yield browser
