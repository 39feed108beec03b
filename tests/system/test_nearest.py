"""`gpuvisiond nearest` on files as NumPy saves them."""

import numpy as np
import pytest
from harness import BACKEND, run_program, set_options

random = np.random.default_rng(1)


def nearest(folder, query, train, metric="ssd", k=3, settings=None):
    np.save(folder / "query.npy", query)
    np.save(folder / "train.npy", train)
    files = folder / "query.npy", folder / "train.npy"
    options = set_options({"backend": BACKEND, **(settings or {})})
    return run_program(
        "gpuvisiond", "nearest", *files, "--metric", metric, "--k", k, "--out", folder / "out", *options
    )


def all_distances(query, train, metric):
    """Exact for integers, which become Python's."""
    if metric == "hamming":
        bits = [np.unpackbits(np.ascontiguousarray(each).view(np.uint8), axis=1) for each in (query, train)]
        return (bits[0][:, None] != bits[1]).sum(2)
    wide = float if query.dtype.kind == "f" else object
    gaps = abs(query.astype(wide)[:, None] - train.astype(wide))
    return (gaps * gaps if metric == "ssd" else gaps).sum(2)


def assert_nearest(out, matrix, k=3):
    order = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    assert np.array_equal(np.load(out / "index.npy"), order)
    distance, expected = np.load(out / "distance.npy"), np.take_along_axis(matrix, order, 1)
    np.testing.assert_allclose(distance, expected.astype(distance.dtype), rtol=1e-13)
    return distance


def vectors(count, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return (1000 + 8 * random.random((count, 13))).astype(dtype)
    if dtype.kind == "b":
        return random.random((count, 13)) < 0.5
    return np.frombuffer(random.bytes(count * 13 * dtype.itemsize), dtype).reshape(count, 13)


@pytest.mark.parametrize(
    ("metric", "dtype", "written"),
    [
        ("sad", "i1", "int64"),
        ("sad", "u4", "int64"),
        ("sad", "f2", "float64"),
        ("ssd", ">u2", "int64"),
        ("ssd", "i4", "float64"),
        ("ssd", "f4", "float64"),
        ("ssd", ">f8", "float64"),
        ("hamming", "u1", "int64"),
        ("hamming", "u8", "int64"),
        ("hamming", "?", "int64"),
    ],
)
def test_types_in_c_and_fortran_order(tmp_path, metric, dtype, written):
    query, train = vectors(21, dtype), np.asfortranarray(vectors(70, dtype))
    done = nearest(tmp_path, query, train, metric)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert assert_nearest(tmp_path / "out", all_distances(query, train, metric)).dtype == written
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["distance.npy", "index.npy"]


@pytest.mark.sanitize
def test_columns_and_the_matrix(tmp_path):
    query, train = vectors(9, "i2"), vectors(33, "i2")
    done = nearest(
        tmp_path, query.T, train.T.copy(), settings={"nearest.vectors": "columns", "nearest.matrix": True}
    )
    assert done.returncode == 0, done.stderr
    matrix = all_distances(query, train, "ssd")
    assert_nearest(tmp_path / "out", matrix)
    assert np.array_equal(np.load(tmp_path / "out" / "matrix.npy"), matrix)


GOOD = np.ones((4, 3), np.float32)


@pytest.mark.parametrize(
    ("query", "options", "cause"),
    [
        (GOOD[:, :2], {}, "lengths differ: 2"),
        (GOOD.astype(float), {}, "float64"),
        (GOOD * np.float32([1, np.nan, 1]), {}, "element 1 of query vector 0 is NaN"),
        (GOOD[:0], {}, "query set is empty"),
        (GOOD[0], {}, "2 dimensions"),
        (GOOD, {"k": 5}, "only 4 vectors"),
        (GOOD, {"k": 257}, "1 to 256"),
        (GOOD, {"k": "2.5"}, "whole number"),
        (GOOD, {"metric": "l2"}, "sad, ssd or hamming"),
        (GOOD, {"metric": "hamming"}, "integer type"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(tmp_path, query, options, cause):
    done = nearest(tmp_path, query, GOOD, **options)
    assert done.returncode == 2
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "out").write_text("mine")
    done = nearest(tmp_path, GOOD, GOOD)
    assert done.returncode == 1
    assert "cannot make the folder" in done.stderr
    assert (tmp_path / "out").read_text() == "mine"
