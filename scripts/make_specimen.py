"""Writes specimen.npy, a volume of invented filaments and beads, and psf.npy, for the README's pictures."""

import numpy as np


def main() -> None:
    random = np.random.default_rng(4)
    shape = np.array([32, 256, 384])
    specimen = np.full(shape, 0.01, np.float32)
    for _ in range(36):
        heading = random.uniform(0, 2 * np.pi) + np.cumsum(random.normal(0, 0.025, 700))
        steps = np.stack([np.zeros_like(heading), np.sin(heading), np.cos(heading)], axis=1) / 3
        path = (random.uniform(0, shape) + np.cumsum(steps, axis=0)).astype(int)
        specimen[tuple(path[((path >= 0) & (path < shape)).all(axis=1)].T)] = 1
    specimen[tuple(random.integers(0, shape, (150, 3)).T)] = 3
    z, y, x = np.ogrid[-6:7, -12:13, -12:13]
    np.save("specimen.npy", specimen)
    np.save("psf.npy", np.exp(-(z**2 / 8 + (y**2 + x**2) / 20)).astype(np.float32))


if __name__ == "__main__":
    main()
