"""The data of the three examples, and how a peer reports on them to `check.py`."""

import gzip
import os
import sys
import time
import traceback
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy import ndarray

# `check.py` sets these, and gives DXIR's examples the same.
STEPS, THROWS, EPOCHS = (int(os.environ[name]) for name in ["STEPS", "THROWS", "EPOCHS"])
IS_REHEARSAL = "REHEARSAL" in os.environ
BATCH = 128
ROUNDS = 100
RANDOM = np.random.default_rng(1)

# What does a case, and gives its seconds and a remark on its result.
Run = Callable[[], tuple[float, str]]


def layers(*sizes: int) -> list[tuple[ndarray, ndarray]]:
    def uniform(inputs: int, *shape: int) -> ndarray:
        return (RANDOM.uniform(-1, 1, shape) / inputs**0.5).astype(np.float32)

    return [(uniform(i, i, o), uniform(i, o)) for i, o in pairwise(sizes)]


def circle(count: int) -> tuple[ndarray, ndarray]:
    points = RANDOM.uniform(-1, 1, (count, 2)).astype(np.float32)
    is_inside = np.linalg.norm(points - [0.15, -0.10], axis=1, keepdims=True) <= 0.70
    return points, np.where(is_inside, 1, -1).astype(np.float32)


def images() -> tuple[ndarray, ndarray]:
    def read(kind: str, header: int) -> ndarray:
        path = Path(os.environ["FASHION_MNIST"], f"train-{kind}-ubyte.gz")
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header).copy()

    return read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8).astype(np.int32)


def batches(count: int) -> ndarray:
    """The numbers of the images in each whole batch of an epoch."""
    return RANDOM.permutation(count)[: count // BATCH * BATCH].reshape(-1, BATCH).astype(np.int32)


def throws() -> tuple[ndarray, ndarray]:
    angles, speeds = RANDOM.uniform([0.3, 5.0], [1.3, 10.0], (THROWS, 2)).T.astype(np.float32, "C")
    angles[0], speeds[0] = 0.62, 6.4
    return angles, speeds


def miss(vx: ndarray, vy: ndarray) -> ndarray:
    """It takes either framework's arrays."""
    x: ndarray = 0.0
    y: ndarray = 2.0
    for _ in range(38):
        vx, vy = vx - 0.24 * vx * 0.025, vy - (9.81 + 0.24 * vy) * 0.025
        x, y = x + vx * 0.025, y + vy * 0.025
    return (x - 4.6) ** 2 + (y - 3.05) ** 2


def least(work: Callable[[], object], times: int) -> float:
    """The least time of `work`, in seconds, after a first run that does not count."""
    starts = [time.perf_counter()]
    for _ in range(1 + times):
        work()
        starts.append(time.perf_counter())
    return min(end - start for start, end in pairwise(starts[1:]))


def report(case: str, way: str, run: Run) -> None:
    """Prints the time of one way to do a case. If that fails, the others still run."""
    try:
        seconds, remark = run()
        print("result", case, way, 1e3 * seconds, remark, sep="\t", flush=True)
    except Exception as error:  # noqa: BLE001
        traceback.print_exc(file=sys.stdout)
        print("failed", case, way, repr(error)[:100], sep="\t", flush=True)
