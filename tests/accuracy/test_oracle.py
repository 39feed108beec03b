"""The solver against a general least-squares fit in double precision, on SciPy's splines."""

import challenge
import numpy as np
import pytest
from scipy import ndimage, optimize

SIDE, HALF = 120, 15


@pytest.fixture(name="pair", scope="module")
def make_pair(tmp_path_factory):
    """A reference, and the same bent in a way that no model can follow exactly."""
    random = np.random.default_rng(5)
    before = ndimage.gaussian_filter(random.normal(size=(SIDE, SIDE)), 1.6) * 200 + 120
    y, x = np.indices(before.shape)
    source = [y - 0.7 - 0.15 * np.sin(x / 19), x + 1.4 - 0.01 * y + 0.12 * np.cos(y / 23)]
    after = 0.8 * ndimage.map_coordinates(before, source, order=5, mode="mirror") + 9
    folder = tmp_path_factory.mktemp("pair")
    for name, image in (("a", before), ("b", after)):
        np.save(folder / f"{name}.npy", image.astype(np.float32))
    return before, after, [folder / "a.npy", folder / "b.npy"]


def unit(values):
    centred = values - values.mean()
    return centred / np.linalg.norm(centred)


def fit(before, coefficients, centre, order, terms):
    dy, dx = np.mgrid[-HALF : HALF + 1, -HALF : HALF + 1].reshape(2, -1)
    x, y = centre[0] + dx, centre[1] + dy
    basis = np.array([dx**0, dx, dy, dx * dx, dx * dy, dy * dy])[:terms]
    template = unit(before[y, x])

    def residual(warp):
        u, v = warp.reshape(2, terms) @ basis
        return (
            unit(ndimage.map_coordinates(coefficients, [y + v, x + u], order=order, prefilter=False))
            - template
        )

    start = np.zeros((2, terms))
    start[:, 0] = -1, 1
    best = optimize.least_squares(residual, start.ravel(), x_scale="jac", xtol=1e-12)
    return best.x[0], best.x[terms], 1 - best.cost


@pytest.mark.parametrize(("interpolation", "order"), [("bspline3", 3), ("bspline5", 5)])
@pytest.mark.parametrize(("model", "terms"), [("affine", 3), ("quadratic", 6)])
def test_same_minimum(pair, interpolation, order, model, terms):
    before, after, paths = pair
    (table,) = challenge.analyze(
        paths,
        correlation_subset=31,
        correlation_step=30,
        correlation_smoothing=0,
        correlation_interpolation=interpolation,
        correlation_model=model,
    )
    coefficients = ndimage.spline_filter(after, order)
    assert len(table["x_px"]) == 9
    for x, y, u, v, zncc in zip(
        *(table[name] for name in ("x_px", "y_px", "u_px", "v_px", "zncc")), strict=True
    ):
        expected = fit(before, coefficients, (int(x), int(y)), order, terms)
        assert (u, v) == pytest.approx(expected[:2], abs=0.001)
        assert zncc == pytest.approx(expected[2], abs=2e-5)
