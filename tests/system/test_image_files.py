"""Files as other programs write them must come through the files source with every sample unchanged."""

import struct

import numpy as np
import pytest
import tifffile
from harness import analyze, read_table
from PIL import Image
from speckle_images import speckle

pytestmark = pytest.mark.sanitize

RANDOM = np.random.default_rng(1)
GREY = RANDOM.integers(0, 256, (21, 37), np.uint8)
DEEP = RANDOM.integers(0, 65536, (21, 37), np.uint16)
RGB = RANDOM.integers(0, 256, (21, 37, 3), np.uint8)
DEEP_RGB = RANDOM.integers(0, 65536, (21, 37, 3), np.uint16)
SHUFFLE = RANDOM.permutation(256).astype(np.uint8)
COLOURS = RANDOM.integers(0, 256, (256, 3), np.uint8)


def with_palette(palette):
    image = Image.fromarray(GREY).convert("P")
    image.putdata(GREY.ravel().tolist())
    image.putpalette(palette.ravel().tolist())
    return image


GREY_PALETTE = with_palette(np.repeat(SHUFFLE, 3))


def by_pillow(image, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    return lambda path: image.save(path, **options)


def by_tifffile(array, **options):
    return lambda path: tifffile.imwrite(path, array, **options)


def by_numpy(array):
    return lambda path: np.save(path, array)


def by_hand(*parts):
    return lambda path: path.write_bytes(b"".join(parts))


def bmp(height, compression, pixels):
    palette = np.repeat(np.arange(256, dtype=np.uint8), 4).tobytes()
    fields = (0, 0, 54 + 1024, 40, 37, height, 1, 8, compression, 0, 0, 0, 0, 0)
    return by_hand(b"BM", struct.pack("<4I2i2H6I", *fields), palette, pixels)


def run_length_rows():
    """Each row is a run of one, a literal stretch of odd length, and another run."""
    rows = (bytes([1, row[0], 0, 35, *row[1:36], 0, 1, row[36], 0, 0]) for row in GREY[::-1])
    return b"".join(rows) + b"\0\1"


def packed_tiff():
    bits = np.unpackbits(DEEP.astype(">u2").view(np.uint8)).reshape(21, 37, 16)[:, :, :12]
    pixels = np.packbits(bits.reshape(21, -1), axis=1).tobytes()
    tags = {256: 37, 257: 21, 258: 12, 259: 1, 262: 1, 273: 8, 278: 21, 279: len(pixels)}
    directory = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    header = struct.pack("<2sHI", b"II", 42, 8 + len(pixels))
    return by_hand(header, pixels, struct.pack("<H", len(tags)), directory, bytes(4))


FILES = {
    "grey.tif": (by_tifffile(GREY, rowsperstrip=4), GREY),
    "little.tif": (by_tifffile(DEEP, byteorder="<"), DEEP),
    "big.TIFF": (by_tifffile(DEEP, byteorder=">"), DEEP),
    "bigtiff.tif": (by_tifffile(DEEP, bigtiff=True), DEEP),
    "deflate.tif": (by_tifffile(DEEP, compression="zlib", predictor=True, byteorder=">"), DEEP),
    "lzw.tif": (by_pillow(DEEP, compression="tiff_lzw"), DEEP),
    "packbits.tif": (by_pillow(GREY, compression="packbits"), GREY),
    "tiles.tif": (by_tifffile(DEEP, tile=(16, 16)), DEEP),
    "twelve.tif": (packed_tiff(), DEEP >> 4),
    "inverted.tif": (by_tifffile(DEEP, photometric="miniswhite"), ~DEEP),
    "palette.tif": (by_pillow(GREY_PALETTE), SHUFFLE[GREY]),
    "colours.tif": (by_pillow(with_palette(COLOURS)), COLOURS[GREY]),
    "rgb.tif": (by_tifffile(DEEP_RGB, photometric="rgb"), DEEP_RGB),
    "planes.tif": (by_tifffile(np.moveaxis(RGB, 2, 0), photometric="rgb", planarconfig="separate"), RGB),
    "rgba.tif": (by_pillow(Image.fromarray(RGB).convert("RGBA")), RGB),
    "float.tif": (by_tifffile(DEEP.astype("f4") / 7), DEEP.astype("f4") / 7),
    "grey.png": (by_pillow(GREY), GREY),
    "deep.png": (by_pillow(DEEP), DEEP),
    "alpha.png": (by_pillow(Image.fromarray(GREY).convert("LA")), GREY),
    "palette.png": (by_pillow(GREY_PALETTE, transparency=3), SHUFFLE[GREY]),
    "rgb.png": (by_pillow(RGB), RGB),
    "grey as rgb.png": (by_pillow(Image.fromarray(GREY).convert("RGB")), GREY),
    "png by another name.bmp": (by_pillow(GREY, format="PNG"), GREY),
    "grey.bmp": (by_pillow(GREY), GREY),
    "palette.bmp": (by_pillow(GREY_PALETTE), SHUFFLE[GREY]),
    "bits.bmp": (by_pillow(GREY > 99), (GREY > 99) * np.uint8(255)),
    "rgb.bmp": (by_pillow(RGB), RGB),
    "rgba.bmp": (by_pillow(Image.fromarray(RGB).convert("RGBA")), RGB),
    "top down.bmp": (bmp(-21, 0, np.pad(GREY, ((0, 0), (0, 3))).tobytes()), GREY),
    "runs.bmp": (bmp(21, 1, run_length_rows()), GREY),
    "grey.jpg": (by_pillow(GREY), None),
    "rgb.JPEG": (by_pillow(RGB, progressive=True), None),
    "jpeg.tif": (by_pillow(GREY, compression="jpeg"), None),
    "grey.pgm": (by_pillow(GREY), GREY),
    "twelve.pgm": (by_hand(b"P5 # by hand\n37 21\n4095\n", (DEEP >> 4).astype(">u2").tobytes()), DEEP >> 4),
    "windows.pgm": (by_hand(b"P5\r\n37 21\r\n255\r\n", GREY.tobytes()), GREY),
    "plain.pgm": (by_hand(b"P2\r\n37 21\r\n65535\r\n", " ".join(map(str, DEEP.ravel())).encode()), DEEP),
    "deep.npy": (by_numpy(DEEP), DEEP),
    "fortran.npy": (by_numpy(np.asfortranarray(DEEP.astype(">i4"))), DEEP.astype("<i4")),
    "double.npy": (by_numpy(DEEP / 3), DEEP / 3),
    "rgb.npy": (by_numpy(RGB), RGB),
}


def test_every_format_keeps_its_samples(start_daemon, tmp_path):
    for name, (write, _) in FILES.items():
        write(tmp_path / name)
    first = tmp_path / next(iter(FILES))
    files = {"source.type": "files", "source.path": str(first), "control.folders": [str(tmp_path)]}
    daemon = start_daemon({**files, "source.autostart": False, "pipeline": []})
    frames = daemon.subscribe("frame")
    for name, (_, samples) in FILES.items():
        expected = np.asarray(Image.open(tmp_path / name)) if samples is None else samples
        daemon.set({"source.path": str(tmp_path / name)})
        daemon.ask("start")
        image = frames.receive().arrays["image"]
        daemon.wait_state("stopped")
        assert image.dtype == expected.dtype, name
        assert np.array_equal(image, expected), name


def test_damaged_files_are_named_and_the_rest_analysed(tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    np.save(folder / "a.npy", speckle())
    np.save(folder / "z.npy", speckle(0.5))
    for ending in ("tif", "png", "bmp", "jpg", "pgm"):
        path = folder / f"half {ending}.{ending}"
        Image.fromarray(speckle()).save(path)
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    (folder / "half npy.npy").write_bytes((folder / "a.npy").read_bytes()[:5000])
    (folder / "huge.pgm").write_bytes(b"P5 40000 40000 255 ")
    tifffile.imwrite(folder / "imagej.tif", np.stack([speckle()] * 5), imagej=True, truncate=True)
    (folder / "nothing.tif").touch()
    (folder / "text.png").write_text("not an image")
    np.save(folder / "other size.npy", speckle(shape=(64, 64)))
    np.save(folder / "other type.npy", speckle(top=4095))
    np.save(folder / "strings.npy", np.array([["a"]]))

    result = analyze([folder], tmp_path / "out")
    assert result.returncode == 1
    for path in folder.iterdir():
        assert (path.name in result.stderr) == (path.stem not in "az"), result.stderr
    assert [path.name for path in (tmp_path / "out").glob("*.csv")] == ["z.csv"]
    assert np.nanmedian(read_table(tmp_path / "out" / "z.csv")["u_px"]) == pytest.approx(0.5, abs=0.01)


def test_an_unreadable_reference_is_not_replaced(tmp_path):
    (tmp_path / "0.png").touch()
    np.save(tmp_path / "1.npy", speckle())
    np.save(tmp_path / "2.npy", speckle(1))
    result = analyze([tmp_path], tmp_path / "out")
    assert result.returncode == 1
    assert "0.png" in result.stderr
    assert not list(tmp_path.glob("out/*.csv"))


def test_twelve_bits_give_one_field_aligned_low_or_high(tmp_path):
    tables = []
    for shift in (0, 4):
        pair = np.stack([speckle(0, top=4095), speckle(0.3, top=4095)]) << shift
        tifffile.imwrite(tmp_path / f"{shift}.tif", pair)
        assert analyze([tmp_path / f"{shift}.tif"], tmp_path / str(shift)).returncode == 0
        tables.append(read_table(tmp_path / str(shift) / f"{shift}_000001.csv"))
    low, high = tables
    assert (low["status"] == "ok").sum() > 30
    assert np.array_equal(low["status"], high["status"])
    for column in ("u_px", "v_px", "zncc"):
        np.testing.assert_allclose(low[column], high[column], atol=1e-4)
