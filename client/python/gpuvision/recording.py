"""Recordings, read lazily. docs/recording-format.md describes the file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .closing import Closing
from .errors import Damaged, Error, Refused
from .hdf5 import reading, tables_in
from .parts import open_parts
from .probes import Probe, probes_through
from .tables import Column, Piece, Table
from .wire import Array, to_json

FRAMES = "instrument/detector"


def _runs_in(file: Any) -> int:
    with reading(file.filename):
        runs = [Table([Piece(group)])["run"] for group in tables_in(file)]
    return max((int(column[-1]) + 1 for column in runs if len(column)), default=0)


def _repeats_reference(earlier: Table, later: Table) -> bool:
    """Each file begins with the reference in force, which mostly is the last of the file before."""
    if not earlier.rows or not later.rows:
        return False
    return bool(later["run"][0] == 0 and later["time_ns"][0] == earlier["time_ns"][-1])


def _check_last_field(group: Any) -> None:
    """A copy or a disk that was stopped can leave zeros where data belongs, and a status of 0 reads `ok`."""
    field = Table([Piece(group)])
    if field.rows and "zncc" in field and not field["status"][-1].any() and not field["zncc"][-1].any():
        raise Damaged(f"{group.file.filename} is damaged or cut short: its last field is all zeros")


class Recording(Closing):
    """An open recording. While the file grows, each use of a property sees the rows written so far."""

    def __init__(self, file: Any, later: Sequence[Any] = ()) -> None:
        self.file = file
        """The h5py file: the first, if a restart has left several."""
        self.files = [file, *later]
        self._runs = np.cumsum([0, *map(_runs_in, self.files[:-1])]).tolist()
        self._field_checked = False

    def close(self) -> None:
        for file in self.files:
            file.close()

    def _pieces(self, name: str) -> list[Piece]:
        pieces: list[Piece] = []
        for file, runs in zip(self.files, self._runs, strict=True):
            with reading(file.filename):
                if f"entry/{name}/seq" not in file:
                    continue
                piece = Piece(file["entry"][name], runs=runs)
            repeats = (
                name == "reference"
                and pieces
                and _repeats_reference(Table(pieces), Table([Piece(piece.group)]))
            )
            pieces.append(piece._replace(first=1) if repeats else piece)
        return pieces

    def __contains__(self, table: str) -> bool:
        return bool(self._pieces(table))

    def table(self, name: str) -> Table:
        """The table at /entry/NAME."""
        pieces = self._pieces(name)
        if not pieces:
            raise Error(f"{self.file.filename} has no {name} table")
        if name in ("field", FRAMES) and not self._field_checked:
            for piece in self._pieces("field"):
                _check_last_field(piece.group)
            self._field_checked = True
        return Table(pieces)

    @property
    def frames(self) -> Column:
        """[frames, height, width]."""
        return self.table(FRAMES)["data"]

    @property
    def reference(self) -> Array:
        """The first reference image."""
        return np.asarray(self.table("reference")["data"][0])

    @property
    def frames_1(self) -> Column:
        """Camera 1's frames, in a recording of two cameras."""
        return self.table(FRAMES)["data_1"]

    @property
    def reference_1(self) -> Array:
        """Camera 1's first reference image."""
        return np.asarray(self.table("reference")["data_1"][0])

    @property
    def field(self) -> Table:
        return self.table("field")

    @property
    def gauges(self) -> Table:
        return self.table("gauges")

    @property
    def channels(self) -> Table:
        return self.table("channels")

    @property
    def gaps(self) -> Table:
        """Each stretch of rows that is missing, and why."""
        return self.table("gaps")

    @property
    def events(self) -> list[dict[str, Any]]:
        return self.table("log").documents()

    @property
    def settings(self) -> dict[str, Any]:
        """Those in force when recording began."""
        return dict(self.table("settings").documents()[0]["settings"])

    def probes(
        self, probes: Sequence[Mapping[str, Any]] | None = None, settings: Mapping[str, Any] | None = None
    ) -> dict[str, Probe]:
        """Follows these probes, or else the recording's last own, through all fields.

        `settings` may give what `gpuvisiond export` takes, such as a scale, axes or derived quantities.
        """
        if probes is None:
            probes = self.table("settings").documents()[-1]["settings"].get("probes", [])
        if not all("name" in probe for probe in probes):
            raise Refused('probes: "name" is missing')
        numbered = [{**probe, "name": f"p{i}"} for i, probe in enumerate(probes)]
        text = to_json({**(settings or {}), "probes": numbered})
        return probes_through(str(Path(self.file.filename).absolute()), probes, text) if probes else {}


def open_recording(path: str | Path) -> Recording:
    """Opens a finished, growing or interrupted recording, with the parts that restarts added to it."""
    first, *later = open_parts(Path(path).expanduser())
    return Recording(first, later)
