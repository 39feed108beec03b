"""DeviceArray against NumPy on either back end, and DLPack against PyTorch and CuPy on a GPU."""

import gc

import numpy as np
import pytest
from harness import BACKEND
from in_process import ON_BACKEND, gpuvision
from scenes import median_shift, sobel_magnitude, speckle

STACK = np.random.default_rng(2).integers(0, 60000, (3, 61, 97), np.uint16)
on_gpu = pytest.mark.skipif(BACKEND != "cuda", reason="no usable GPU was asked for")


def upload(array):
    return gpuvision.DeviceArray(array, ON_BACKEND)


@pytest.mark.parametrize(
    "index",
    [
        np.s_[...],
        np.s_[1],
        np.s_[1, 5:50, 7:90],
        np.s_[1:, -9:],
        np.s_[::2, ::3, ::4],
        np.s_[::-1, 40:3:-2, ::-1],
        np.s_[:, 7],
        np.s_[0, :, 5],
        np.s_[2, 3, 4],
        np.s_[0, 5:5],
    ],
)
def test_slices_are_numpys(index):
    stack = upload(STACK)
    view = stack[index]
    assert (view.shape, view.dtype) == (STACK[index].shape, STACK.dtype)
    assert stack.address <= view.address < stack.address + len(stack) * stack.strides[0]
    np.testing.assert_array_equal(view.numpy(), STACK[index])


@pytest.mark.parametrize("shape", [(1, 1), (5, 300), (5, 7, 3), (2, 5, 7, 3)])
@pytest.mark.parametrize("dtype", ["u1", ">i4", "f2", "f8"])
def test_rows_are_pitched(shape, dtype):
    values = np.random.default_rng(1).integers(0, 200, shape).astype(dtype)
    array = upload(np.asfortranarray(values))
    assert array.pitch % 256 == 0 == array.address % 256
    assert (array.gpu >= 0) == (BACKEND == "cuda")
    np.testing.assert_array_equal(np.asarray(array), values)


def test_a_view_keeps_its_memory():
    crop = upload(STACK)[2, 10:20][2:, 5:9]
    gc.collect()
    upload(np.zeros_like(STACK))
    np.testing.assert_array_equal(crop.numpy(), STACK[2, 12:20, 5:9])


def test_refusals():
    for wrong, words in [
        (np.zeros(4), r"shape is \[4\]"),
        (np.zeros((2, 2), bool), "bool"),
        (None, "NoneType"),
    ]:
        with pytest.raises(gpuvision.Refused, match=words):
            upload(wrong)
    with pytest.raises(IndexError):
        upload(STACK)[3]
    with pytest.raises(TypeError, match="integers and slices"):
        upload(STACK)[[0, 1]]
    with pytest.raises(BufferError):
        upload(STACK)[::-1].__dlpack__()


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_stages_take_crops_and_give_device_arrays(dtype):
    images = np.stack([speckle(), speckle((1.5, -0.5))]).astype(dtype)
    stack, crop = upload(images), np.s_[11:, 7:]
    field = gpuvision.correlate(stack[0][crop], stack[1][crop], ON_BACKEND, device_results=True)
    assert isinstance(field["u"], gpuvision.DeviceArray) and field["u"].gpu == stack.gpu
    expected = gpuvision.correlate(images[0][crop], images[1][crop], ON_BACKEND)
    assert median_shift(expected) == pytest.approx((1.5, -0.5), abs=0.005)
    np.testing.assert_array_equal(field["u"].numpy(), expected["u"])


@pytest.mark.parametrize("crop", [np.s_[1, 3:, 5:90], np.s_[1, ::2, ::-1]])
def test_sobel_stays_on_the_device(crop):
    result = gpuvision.sobel(upload(STACK)[crop], ON_BACKEND, device_results=True)
    np.testing.assert_array_equal(result["magnitude"].numpy(), sobel_magnitude(STACK[crop]))


def test_numpy_shares_by_dlpack():
    source = STACK.copy()
    shared = gpuvision.DeviceArray.from_dlpack(source[1, 5:, 3:])
    source[1, 5, 3] = 7
    back = np.from_dlpack(shared[:4])
    assert np.shares_memory(back, source) and back[0, 0] == shared.numpy()[0, 0] == 7


@on_gpu
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_another_library_shares_both_ways(name):
    other = pytest.importorskip(name)
    values = STACK.astype("f4")
    ours = upload(values)
    theirs = other.from_dlpack(ours[1, 5:50, 7:90])
    theirs += 1
    values[1, 5:50, 7:90] += 1
    np.testing.assert_array_equal(ours.numpy(), values)
    again = gpuvision.DeviceArray(theirs)
    assert again.address == ours[1, 5:50, 7:90].address
    del ours, theirs
    gc.collect()
    upload(np.zeros_like(values))
    np.testing.assert_array_equal(again.numpy(), values[1, 5:50, 7:90])


@on_gpu
@pytest.mark.parametrize("side_stream", [False, True])
def test_work_that_torch_has_queued_comes_first(side_stream):
    torch = pytest.importorskip("torch")
    moved = torch.from_numpy(speckle((1.5, 0))).cuda()
    pipeline = gpuvision.Pipeline(ON_BACKEND, device_results=True)
    pipeline.reference(torch.from_numpy(speckle()).cuda())
    image = torch.zeros_like(moved)
    wrapped = gpuvision.DeviceArray(image)
    pipeline.process(moved)  # loading kernels would wait for the whole device
    for given in image, wrapped:
        image.zero_()
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream() if side_stream else torch.cuda.default_stream()):
            torch.cuda._sleep(500_000_000)
            image.copy_(moved)
            field = pipeline.process(given)
            u = torch.from_dlpack(field["u"])
            assert u.is_cuda and u.data_ptr() == field["u"].address
            del field
            assert u.nanmedian().item() == pytest.approx(1.5, abs=0.005)


@on_gpu
def test_tensors_that_cannot_be_read_in_place():
    torch = pytest.importorskip("torch")
    tensor = torch.from_numpy(speckle()).cuda()
    for settings, image in (ON_BACKEND, tensor.T), ({"backend": "cpu"}, tensor):
        magnitude = gpuvision.sobel(image, settings)["magnitude"]
        np.testing.assert_array_equal(magnitude, sobel_magnitude(image.cpu().numpy()))
    with pytest.raises(gpuvision.Refused, match="bfloat16"):
        gpuvision.sobel(tensor.bfloat16(), ON_BACKEND)
