"""A script for free-threaded Python, which few of the tests' libraries are built for."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import floodplane as fp

CALLS = [
    lambda image: fp.fill(image, (0, 0), 9, tolerance=1),
    lambda image: fp.fill_holes(image > 0, workers=2),
    fp.label,
    fp.keep_largest,
    fp.fill_depressions,
    lambda image: fp.watershed(image, fp.extrema(image, "min")),
    lambda image: fp.distance(image, fp.Border(), high=1, connectivity=2),
]


def main():
    rng = np.random.default_rng(0)
    images = [rng.integers(3, size=(side, 200), dtype=np.uint8) for side in range(20, 320)]
    jobs = [(call, image) for image in images for call in CALLS]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda job: job[0](job[1]), jobs))
    assert not sys._is_gil_enabled()
    for (call, image), result in zip(jobs, results, strict=True):
        np.testing.assert_array_equal(result, call(image), strict=True)
    print(f"{len(jobs)} calls agree without the GIL")


if __name__ == "__main__":
    main()
