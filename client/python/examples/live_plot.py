"""Shows the live strain field. Usage: live_plot.py [FRAMES [PICTURE]]"""

import itertools
import sys

import gpuvision
import matplotlib.pyplot as plt

frames = int(sys.argv[1]) if len(sys.argv) > 1 else None

with gpuvision.Client() as client, client.subscribe("field", timeout=30) as fields:
    field = fields.latest()
    x, y = field.coordinates()
    figure, axes = plt.subplots()
    # Points that were not measured are NaN, and stay blank.
    mesh = axes.pcolormesh(x, y, 100 * field["exx"], shading="nearest")
    axes.set(xlabel="x (px)", ylabel="y (px)", aspect="equal")
    axes.invert_yaxis()
    figure.colorbar(mesh, label="exx (%)")

    for _ in itertools.islice(itertools.count(), frames):
        if not plt.fignum_exists(figure.number):
            break
        field = fields.latest()  # drawing is slower than the camera
        mesh.set_array(100 * field["exx"])
        mesh.autoscale()
        axes.set_title(f"frame {field['seq']}")
        plt.pause(0.03)

if len(sys.argv) > 2:
    figure.savefig(sys.argv[2])
