"""The peers of bench_sobel, bench_nearest and bench_match: PyTorch on the GPU; OpenCV and FAISS, on one
thread, on the CPU. Each is given the fastest way that we know of using it."""

import importlib
import os
from collections import namedtuple

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from timing import Bench

Search = namedtuple("Search", "name metric dtype length k quick")
SEARCHES = [
    Search("hamming-256-bits", "hamming", np.uint8, 32, 2, True),
    Search("ssd-128-floats", "ssd", np.float32, 128, 2, True),
    Search("sad-128-floats", "sad", np.float32, 128, 2, True),
    Search("ssd-128-bytes", "ssd", np.uint8, 128, 2, False),
    Search("sad-128-bytes", "sad", np.uint8, 128, 2, False),
    Search("ssd-3-floats", "ssd", np.float32, 3, 2, False),
    Search("k32-ssd-128-floats", "ssd", np.float32, 128, 32, False),
    Search("k256-ssd-128-floats", "ssd", np.float32, 128, 256, False),
    Search("k256-hamming-256-bits", "hamming", np.uint8, 32, 256, False),
]
TRAIN = 20000
random = np.random.default_rng(1)


def random_array(shape, dtype):
    if dtype == np.float32:
        return random.random(shape, dtype)
    return random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def load(bench, module, name):
    try:
        return importlib.import_module(module)
    except ImportError:
        bench.skip(name, f"the Python package {module} is not installed")
        return None


def torch_search(torch, search, query, train):
    query, train = (torch.from_numpy(vectors).cuda() for vectors in (query, train))
    shifts = torch.arange(8, device="cuda", dtype=torch.uint8)

    def signs(packed):
        return ((packed[..., None] >> shifts) & 1).flatten(1).half() * 2 - 1

    def run():
        if search.metric == "hamming":
            found = (signs(query) @ signs(train).T).topk(search.k)
        elif search.metric == "ssd":
            a, b = query.float(), train.float()
            found = torch.addmm((b * b).sum(1), a, b.T, alpha=-2).topk(search.k, largest=False)
        else:
            found = torch.cdist(query.float(), train.float(), p=1).topk(search.k, largest=False)
        return found.indices[:1].cpu().numpy()

    return run


def faiss_search(faiss, search, query, train):
    if search.metric == "hamming":
        return lambda: faiss.knn_hamming(query, train, search.k)[1]
    metric = faiss.METRIC_L2 if search.metric == "ssd" else faiss.METRIC_L1
    return lambda: faiss.knn(np.asarray(query, "f"), np.asarray(train, "f"), search.k, metric)[1]


def opencv_search(cv2, search, query, train):
    cv2.setNumThreads(1)
    norm = {"hamming": cv2.NORM_HAMMING, "ssd": cv2.NORM_L2SQR, "sad": cv2.NORM_L1}[search.metric]
    return lambda: cv2.batchDistance(query, train, -1, normType=norm, K=search.k)[1]


def distances(metric, vector, train):
    if metric == "hamming":
        return np.unpackbits(vector ^ train, axis=1).sum(1)
    return (np.abs(train.astype(float) - vector) ** (2 if metric == "ssd" else 1)).sum(1)


def time_search(bench, search):
    queries = 20000 if bench.on_gpu else 2000
    name = f"nearest/{queries}x{TRAIN}/{search.name}"
    if not bench.wanted(name) or (bench.quick and not search.quick):
        return
    query, train = (random_array((count, search.length), search.dtype) for count in (queries, TRAIN))
    truth = distances(search.metric, query[0], train)
    cpu_peers = [("FAISS", "faiss", faiss_search), ("OpenCV", "cv2", opencv_search)]
    for peer, module, prepare in [("PyTorch", "torch", torch_search)] if bench.on_gpu else cpu_peers:
        if library := load(bench, module, name):
            run = prepare(library, search, query, train)
            if truth[run()[0, 0]] > truth.min() + 1e-4:
                bench.wrong(name, f"{peer} did not find the nearest vector")
            else:
                bench.report(name, 1e3 * bench.time(lambda _, run=run: run()), "ms", peer=peer)


def time_sobel(bench, cv2, name, shape, dtype):
    images = [random_array(shape, dtype) for _ in range(3)]
    gx, gy = (np.empty(shape, np.int16 if dtype == np.uint8 else np.float32) for _ in range(2))
    halves = [np.empty(shape, dtype) for _ in range(2)]

    def eight_bits(call):
        cv2.spatialGradient(images[call % 3], gx, gy, borderType=cv2.BORDER_REPLICATE)
        cv2.add(
            *(cv2.convertScaleAbs(g, half, 0.5) for g, half in zip((gx, gy), halves, strict=True)), halves[0]
        )

    def sixteen_bits(call):
        for gradient, order in (gx, (1, 0)), (gy, (0, 1)):
            cv2.Sobel(images[call % 3], cv2.CV_32F, *order, gradient, borderType=cv2.BORDER_REPLICATE)
            np.abs(gradient, gradient)
        cv2.addWeighted(gx, 0.5, gy, 0.5, 0, halves[0], cv2.CV_16U)

    bench.report(
        name, 1e6 * bench.time(eight_bits if dtype == np.uint8 else sixteen_bits), "us", peer="OpenCV"
    )


def time_match(bench, cv2, name):
    noise = cv2.GaussianBlur(random_array((2048, 2448), np.float32), None, 2)
    reference = cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    frame = cv2.warpAffine(reference, cv2.getRotationMatrix2D((1224, 1024), 4, 1.02), (2448, 2048))
    orb, matcher = cv2.ORB_create(5000), cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True)
    before, described = orb.detectAndCompute(reference, None)

    def step(_):
        after, descriptors = orb.detectAndCompute(frame, None)
        pairs = np.array([(m.trainIdx, m.queryIdx) for m in matcher.match(descriptors, described)]).T
        cv2.estimateAffine2D(cv2.KeyPoint_convert(before)[pairs[0]], cv2.KeyPoint_convert(after)[pairs[1]])

    bench.report(name, 1e3 * bench.time(step), "ms", peer="OpenCV ORB")


def time_opencv_stages(bench):
    stages = [
        ("sobel/2448x2048/on-device", True, time_sobel, ((2048, 2448), np.uint8)),
        ("sobel/5120x5120/on-device", True, time_sobel, ((5120, 5120), np.uint8)),
        ("sobel/640x480/on-device", False, time_sobel, ((480, 640), np.uint8)),
        ("sobel/2447x2047/on-device", False, time_sobel, ((2047, 2447), np.uint8)),
        ("sobel/2448x2048/16-bit/on-device", False, time_sobel, ((2048, 2448), np.uint16)),
        ("match/2448x2048", True, time_match, ()),
    ]
    for name, quick, measure, arguments in stages:
        if bench.wanted(name) and (quick or not bench.quick) and (cv2 := load(bench, "cv2", name)):
            cv2.setNumThreads(1)
            measure(bench, cv2, name, *arguments)


def main():
    bench = Bench()
    for search in SEARCHES:
        time_search(bench, search)
    if not bench.on_gpu:
        time_opencv_stages(bench)


if __name__ == "__main__":
    main()
