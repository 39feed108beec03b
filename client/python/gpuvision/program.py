"""Runs gpuvisiond's subcommands on files."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import Error, Refused

WRONG_SETTINGS = 2  # its exit status


@contextmanager
def output_of(command: list[str], settings: str, what: str) -> Iterator[Path]:
    """The folder that the command has filled, for as long as the block lasts. `settings` is JSON."""
    with tempfile.TemporaryDirectory(prefix="gpuvision-") as folder:
        config, out = Path(folder, "settings.json"), Path(folder, "out")
        config.write_text(settings)
        command = [*command, "--config", str(config), "--out", str(out)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        message = done.stderr.replace(str(config), "settings").strip()
        if done.returncode == WRONG_SETTINGS:
            raise Refused(message)
        if done.returncode:
            raise Error(f"{what}: {message or f'exit status {done.returncode}'}")
        yield out
