"""A field as a picture. Matplotlib is needed only when one is drawn."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .errors import Error, Refused


def plot_field(
    header: Mapping[str, Any],
    arrays: Mapping[str, Any],
    name: str | None = None,
    *,
    image: object = None,
    axes: Any = None,
    **style: Any,
) -> Any:
    """Draws an array of points where they lay in the reference, with a colour bar, and returns the axes.

    `name` is exx by default, or u without strain. `image` is shown underneath. Points that were not measured
    are left clear. `style` goes to Matplotlib's `imshow`.
    """
    if "grid" not in header:
        raise Refused("only a field can be plotted")
    units = {entry["name"]: entry["unit"] for entry in header["arrays"] if len(entry["shape"]) == 2}
    known = [each for each in units if not each.startswith("sector_")]
    name = name or next((each for each in ("exx", "u") if each in known), "u")
    if name not in known:
        raise Refused(f'the field has no array of points "{name}", only {", ".join(known)}')
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise Error("plot() needs Matplotlib: pip install matplotlib") from error

    axes = axes or pyplot.subplots()[1]
    values = np.ma.masked_invalid(np.asarray(arrays[name], float))
    if name != "status" and "status" in known:
        values[np.asarray(arrays["status"]) != 0] = np.ma.masked
    grid = header["grid"]
    left, top = grid["x0"] - grid["step"] / 2, grid["y0"] - grid["step"] / 2
    extent = (left, left + values.shape[1] * grid["step"], top + values.shape[0] * grid["step"], top)
    backdrop = None if image is None else axes.imshow(np.asarray(image), cmap="gray")
    style = {"interpolation": "nearest", "alpha": 1 if image is None else 0.7, **style}
    colours = axes.imshow(values, extent=extent, **style)
    if backdrop is not None:
        axes.axis(backdrop.get_extent())
    axes.set(xlabel="x (px)", ylabel="y (px)")
    axes.figure.colorbar(colours, ax=axes, label=f"{name} ({units[name]})" if units[name] else name)
    return axes
