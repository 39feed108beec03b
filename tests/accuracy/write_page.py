"""Measures accuracy on the public images, and writes docs/accuracy.md with its plots."""

# ruff: noqa: E501
import sys

import challenge
import matplotlib.pyplot as plt
import numpy as np
import specimens
from harness import ROOT

PAGE = """\
# Measured accuracy

`make accuracy` writes this page. It runs `gpuvisiond analyze` with default settings
unless a row says otherwise. [method.md](method.md) explains the quantities.

The images are from the DIC Challenge of the Society for Experimental Mechanics and iDICs (Reu et al.,
Exp. Mech. 58, 2018, and 62, 2022). They are not part of this project: `GPUVISION_DATA` names the folder that holds
them, and tests that need them skip without it.

![Bias and scatter, the sine, the star and the comparison with DICe](accuracy.png)

## Rigid shifts

Bias is the worst mean error of any frame and axis. Scatter is the standard deviation over a frame's points,
averaged over frames and axes. The last column is the `uncertainty` that points claim (root mean square) over the
scatter that they have, lowest and highest of any frame.

| Images | Settings | Bias, px | Scatter, px | Claimed / measured |
|---|---|---|---|---|
{shifts}

Sample 1 grows brighter from frame to frame, until 2% of its pixels are clipped.

## Rotation from a cold start

One pair of images and no hint. Errors are against the rigid motion that fits all points best.

| Image | Angle found | Points in view within 0.1 px | Worst `ok` point, px |
|---|---|---|---|
{rotations}

## Spatial resolution

The period at which a 12th-order polynomial through v along the star's middle row first reaches 90% of the true
0.5 px, with a subset of 17. Smaller is finer.

| Model | Smoothing off | Default smoothing |
|---|---|---|
{stars}

With default settings, v stays above 90% from a period of {star_auto[0]:.0f} px on, with {star_auto[1]:.4f} px of noise in u. A fixed affine
subset of 17 needs {star_fixed[0]:.0f} px, with {star_fixed[1]:.4f} px. Waves much shorter than a subset are averaged, as flakes of paint are, and
`uncertainty` does not show what that takes off.

## A sine of rising frequency

Sample 14, amplitude 0.1 px. The mean of each column of points differs from the commanded curve by {sines} px
(root mean square) in images L1, L3 and L5.

## A real test, against DICe

Eleven frames of an open-hole tension test, subset 27, at the points of DICe's published solution; {dice_measured:.0%} of
them are measured. The standard deviation of the difference is at most {dice_u:.4f} px in u and {dice_v:.4f} px in v on
any frame.

## Hard specimens

Thirteen rendered sequences of 400×400 px with exact motion, on a seed that no threshold was chosen on: 1,369 points and up to 64
gauges, with no mask. A result is *wrong* if it is `ok`, off by over 0.1 px, and off by over four times its `uncertainty`. Each
figure is that of its worst frame. "Beside" is the share of points within 16 px of a crack or an edge that are within 0.05 px, and
"false strain" the largest principal strain on material that has none.

| Case | Wrong points; worst, px | Wrong gauges | Points measured | Gauges measured | Median claim / rms error | Beside | False strain |
|---|---|---|---|---|---|---|---|
{hard}

On crazed paint the truth is the substrate's motion, and a subset that settles on one flake is wrong.

## Real specimens

| Images | Result |
|---|---|
| A tensile test to a neck (S. N. Olufsen, muDIC) | In the last frame {neck[0]:.1%} of the neck is measured, with a peak eyy of {neck[1]:.2f} |
| A crack that grows from a notch (J. Yang, 2D_ALDIC) | Its opening, up to 13 px, is within {crack:.2f} px of what OpenCV's ECC finds, by the field and by a gauge |
| A video of two pen dots on a band (Digital-Image-Correlation-Remastered) | Strains of {band[0]:.4f}, {band[1]:.4f} and {band[2]:.4f} where the dots' centroids give 0.048, 0.070 and 0.087; {band_lost} of 136 readings are lost |
"""

SHIFTS = [
    ("Sample 1", "sample1_shift", {}),
    ("Sample 1", "sample1_shift", {"correlation_interpolation": "bspline5"}),
    ("Sample 1", "sample1_shift", {"correlation_smoothing": 0}),
    ("Sample 3", "sample3_shift", {}),
    ("Sample 3", "sample3_shift", {"correlation_interpolation": "bspline5"}),
    ("Sample 3", "sample3_shift", {"correlation_smoothing": 0}),
]


def shifts(bias_plot, scatter_plot):
    rows = []
    for label, name, settings in SHIFTS:
        series = challenge.shift_series(name, **settings)
        ratio = series.claimed / series.scatter
        shown = "".join(f"`{key.replace('_', '.')}={value}`" for key, value in settings.items()) or "default"
        rows.append(
            f"| {label} | {shown} | {abs(series.bias).max():.5f} | {series.scatter.mean():.5f} "
            f"| {ratio.min():.2f} to {ratio.max():.2f} |"
        )
        along_x = series[::2]
        if "correlation_interpolation" not in settings:
            bias_plot.plot(
                along_x.shift,
                along_x.bias,
                ".-",
                label=f"{label}, {'no smoothing' if settings else 'default'}",
            )
        if not settings:
            (line,) = scatter_plot.plot(along_x.shift, along_x.scatter, ".-", label=f"{label}, measured")
            scatter_plot.plot(along_x.shift, along_x.claimed, "--", color=line.get_color(), label="claimed")
    bias_plot.set(title="Bias", xlabel="true shift, px", ylabel="mean error of u, px")
    scatter_plot.set(title="Scatter", xlabel="true shift, px", ylabel="standard deviation of u, px", ylim=0)
    return {"shifts": "\n".join(rows)}


def rotations():
    row = "| {} | {:.4f}° | {:.1%} | {:.3f} |"
    images = {"Sample 9, 10°": "Sample9-10.tif", "OpenCorr's example, 170°": "rotation_170.tif"}
    return {
        "rotations": "\n".join(
            row.format(label, *challenge.rotation_from_cold(name)) for label, name in images.items()
        )
    }


def stars(plot):
    rows = []
    for model in ("affine", "quadratic"):
        period, v, curve, sharp = challenge.star(correlation_model=model, correlation_smoothing=0)
        rows.append(f"| {model} | {sharp:.1f} px | {challenge.star(correlation_model=model)[3]:.1f} px |")
        (line,) = plot.plot(period, curve, label=model)
        plot.plot(period, v, color=line.get_color(), alpha=0.3, linewidth=0.5)
    plot.axhline(0.45, color="grey", linestyle=":")
    plot.set(title="Star, smoothing off", xlabel="period, px", ylabel="v, px", ylim=(0, 0.6))
    fixed = challenge.star_trade(correlation_subset=17, correlation_model="affine")
    return {"stars": "\n".join(rows), "star_auto": challenge.star_trade(), "star_fixed": fixed}


def sines(plot):
    curves = challenge.sine()
    x, measured, commanded = curves[-1]
    plot.plot(x, commanded, label="commanded")
    plot.plot(x, measured, ".", label="measured")
    plot.set(title="Sample 14, L5", xlabel="x, px", ylabel="u, px")
    return {"sines": ", ".join(f"{np.sqrt(np.mean((u - truth) ** 2)):.4f}" for _, u, truth in curves)}


def dice(plot):
    frames = challenge.against_dice()
    for axis in "uv":
        plot.plot(range(1, len(frames) + 1), frames[axis], ".-", label=axis)
    plot.set(
        title="Open hole, against DICe",
        xlabel="frame",
        ylabel="deviation of the difference, px",
        ylim=(0, 0.012),
    )
    return {"dice_measured": frames.measured.min(), "dice_u": frames.u.max(), "dice_v": frames.v.max()}


def hard_specimens():
    rows = []
    for case in specimens.renderer().CASES:
        name = case.__name__
        figures, _ = specimens.score(*case(specimens.SEED))
        broken = any(word in name for word in ("crack", "edge", "hole"))
        strained = any(word in name for word in ("neck", "crazed"))
        cells = [
            f"`{name}`",
            f"{figures['wrong']}; {figures['worst']:.2f}" if figures["wrong"] else "0",
            f"{figures['wrong_gauges']}",
            f"{figures['measured']:.0%}",
            f"{figures['gauges']:.0%}",
            f"{figures['overstated']:.1f}",
            f"{figures['near']:.0%}" if broken else "",
            "" if strained else f"{figures['strain']:.2%}",
        ]
        rows.append(f"| {' | '.join(cells)} |")
    return {"hard": "\n".join(rows)}


def real_specimens():
    band = specimens.band_strain()
    return {
        "neck": specimens.real_neck(),
        "crack": abs(specimens.real_crack_misses()).max(),
        "band": band[[45, 90, 135]],
        "band_lost": np.isnan(band).sum(),
    }


def main():
    if not challenge.DATA.is_dir():
        sys.exit(f"The public images are not in {challenge.DATA}; name their folder in GPUVISION_DATA.")
    layout = [["bias", "scatter"], ["sine", "sine"], ["star", "dice"]]
    figure, plots = plt.subplot_mosaic(layout, figsize=(10, 10), layout="constrained")
    figures = (
        shifts(plots["bias"], plots["scatter"])
        | rotations()
        | stars(plots["star"])
        | sines(plots["sine"])
        | dice(plots["dice"])
        | hard_specimens()
        | real_specimens()
    )
    for plot in plots.values():
        plot.legend(fontsize="small")
    figure.savefig(ROOT / "docs" / "accuracy.png", dpi=80)
    (ROOT / "docs" / "accuracy.md").write_text(PAGE.format(**figures))


if __name__ == "__main__":
    main()
