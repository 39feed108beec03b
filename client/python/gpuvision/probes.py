"""Probes by name, from one field or through a whole recording."""

import csv
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import Error, Refused
from .program import output_of

KINDS = ("point", "line", "area")
STATISTICS = ("mean", "min", "max", "sd", "measured")


@dataclass
class Probe:
    """Each statistic is a dictionary by quantity: `probe.mean["exx"]`. Through a recording, its values and
    those of `profile` have a first axis of fields."""

    kind: str
    mean: dict[str, Any]
    """A point's value, or the mean over the measured part of a line or an area. NaN if there is none."""
    min: dict[str, Any]
    max: dict[str, Any]
    sd: dict[str, Any]
    measured: dict[str, Any]
    """The share that was measured, from 0 to 1."""
    profile: dict[str, NDArray[Any]] = field(default_factory=dict)
    """A line's samples."""
    distance: NDArray[Any] | None = None
    """Theirs from its first end, in the reference: millimetres with a scale, and else pixels."""
    time_s: Any = None
    seq: Any = None


def _probe(kind: str, quantities: Sequence[str], summary: NDArray[Any]) -> Probe:
    """The summary is [quantities, statistics, ...]."""
    mean, least, most, sd, measured = (
        dict(zip(quantities, summary[:, i], strict=True)) for i in range(len(STATISTICS))
    )
    return Probe(kind, mean, least, most, sd, measured)


def probes_of(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> dict[str, Probe]:
    if "probes" not in header or "probe_summary" not in arrays:
        return {}
    listed, summary = header["probes"], np.asarray(arrays["probe_summary"])
    found = {
        name: _probe(kind, listed["quantities"], values)
        for name, kind, values in zip(listed["names"], listed["kinds"], summary, strict=True)
    }
    for probe in found.values():
        probe.time_s, probe.seq = header.get("time_s"), header.get("seq")
    for i, line in enumerate(probe for probe in found.values() if probe.kind == "line"):
        line.profile = dict(zip(listed["quantities"], np.asarray(arrays["probe_profile"])[i], strict=True))
        line.distance = np.asarray(arrays["probe_places"])[i, 2]
    return found


def _read_columns(path: Path, texts: Sequence[str]) -> dict[str, NDArray[Any]]:
    with path.open(newline="", encoding="utf-8", errors="replace") as file:
        headings, *rows = csv.reader(file)
    return {
        heading.removesuffix("_px").removesuffix("_1/s"): np.array(cells, str if heading in texts else float)
        for heading, cells in zip(headings, zip(*rows, strict=True), strict=True)
    }


def _history(columns: Mapping[str, NDArray[Any]], name: str, kind: str) -> Probe:
    prefix = f"{name}_" if kind == "point" else f"{name}_mean_"
    quantities = [key.removeprefix(prefix) for key in columns if key.startswith(prefix)]
    if kind == "point":
        quantities.remove("measured")
        values = [columns[prefix + quantity] for quantity in quantities]
        summary = [[value, value, value, value - value, np.isfinite(value)] for value in values]
    else:
        summary = [[columns[f"{name}_{each}_{quantity}"] for each in STATISTICS] for quantity in quantities]
    probe = _probe(kind, quantities, np.array(summary))
    probe.time_s, probe.seq = columns["time_s"], columns["seq"].astype(int)
    return probe


def probes_through(path: str, probes: Sequence[Mapping[str, Any]], settings: str) -> dict[str, Probe]:
    """`settings` is JSON that lists these probes as p0, p1 and so on."""
    if not (program := shutil.which("gpuvisiond")):
        raise Error("reading probes from a recording needs gpuvisiond on the PATH")
    if len({probe["name"] for probe in probes}) < len(probes):
        raise Refused("probes: a name is given twice")
    with output_of([program, "export", path, "--set", "export.formats=series"], settings, path) as out:
        if not (out / "series" / "probes.csv").exists():
            raise Error(f"{path} has no fields to probe")
        columns = _read_columns(out / "series" / "probes.csv", ["frame"])
        kinds = [next(kind for kind in KINDS if kind in probe) for probe in probes]
        profiles = (
            _read_columns(out / "series" / "profiles.csv", ["frame", "probe"]) if "line" in kinds else {}
        )
    found = [_history(columns, f"p{i}", kind) for i, kind in enumerate(kinds)]
    for i, probe in enumerate(found):
        if probe.kind == "line":
            own = {key: values[profiles["probe"] == f"p{i}"] for key, values in profiles.items()}
            probe.profile = {key: own[key].reshape(len(probe.seq), -1) for key in probe.mean}
            probe.distance = own["distance_mm" if "distance_mm" in own else "distance"].reshape(
                len(probe.seq), -1
            )[0]
    return {given["name"]: probe for given, probe in zip(probes, found, strict=True)}
