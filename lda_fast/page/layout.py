"""A place on a plane for each topic, with like topics near each other."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

STEPS = 100


def places(similarities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Classical scaling of the topics' dissimilarities, improved by SMACOF (de Leeuw 1977)."""
    # Most pairs of topics are about equally far apart, and the square spreads them out.
    wanted, n = (1 - similarities.clip(0, 1)) ** 2, len(similarities)
    centred = wanted**2 - (wanted**2).mean(axis=0)
    values, vectors = np.linalg.eigh((centred.mean(axis=1, keepdims=True) - centred) / 2)
    points = np.zeros((n, 2))
    points[:, :n] = (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :2]
    for _ in range(STEPS):
        distances = cdist(points, points)
        pulls = np.divide(wanted, distances, out=np.zeros((n, n)), where=distances > 1e-12)
        points = (pulls.sum(axis=1, keepdims=True) * points - pulls @ points) / n
    return points
