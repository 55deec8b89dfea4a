"""The papers' equations in plain float64 NumPy, with no shortcut that the package takes."""

import numpy as np
from scipy.spatial.distance import cdist


def blocks(images, grid):
    """Each block of the stack, of shape (n, height, width), row by row."""
    height, width = images.shape[1] // grid[0], images.shape[2] // grid[1]
    for row, column in np.ndindex(*grid):
        top, left = row * height, column * width
        yield images[:, top : top + height, left : left + width].astype(float)


def range_space(columns):
    """An orthonormal basis. Sums of pixels are whole, so what is under 1e-7 is rounding."""
    basis, singular_values, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, singular_values > 1e-7]


def lrc(classes, probes):
    """Koc's eq. 3 to 5. Each class's W, and the probes, have an image in each column."""
    fits = [w @ np.linalg.lstsq(w, probes, rcond=1e-11)[0] for w in classes]
    return [np.linalg.norm(probes - fit, axis=0) for fit in fits]


def cva(classes, probes):
    """Koc's eq. 6 to 11."""
    distances = []
    for x in classes:
        q = range_space(x - x.mean(axis=1, keepdims=True))
        common_vector = x[:, -1:] - q @ (q.T @ x[:, -1:])
        distances.append(np.linalg.norm(common_vector - (probes - q @ (q.T @ probes)), axis=0))
    return distances


def dcva(classes, probes):
    """Koc's eq. 12 to 19."""
    q = range_space(np.hstack([x - x.mean(axis=1, keepdims=True) for x in classes]))
    samples = np.hstack([x[:, -1:] for x in classes])
    common_vectors = samples - q @ (q.T @ samples)
    w = range_space(common_vectors - common_vectors.mean(axis=1, keepdims=True))
    return [np.linalg.norm(w.T @ x[:, -1:] - w.T @ probes, axis=0) for x in classes]


def block_distances(method, grid, images, labels, probes):
    """(probes, blocks, people)"""
    distance = {"lrc": lrc, "cva": cva, "dcva": dcva}[method]
    table = []
    for enrolled, probed in zip(blocks(images, grid), blocks(probes, grid), strict=True):
        columns = enrolled.reshape(len(images), -1).T
        classes = [columns[:, labels == label] for label in np.unique(labels)]
        table.append(distance(classes, probed.reshape(len(probes), -1).T))
    return np.transpose(table, (2, 0, 1))


def coefficients(grid, references, probe):
    """Koc's eq. 22 to 24: H, E and RMSE of each block of one probe."""
    rows = []
    for (x,), reference in zip(blocks(probe[None], grid), blocks(references, grid), strict=True):
        p = np.unique(x, return_counts=True)[1] / x.size
        rmse = np.sqrt(np.mean((x - reference.mean(axis=0)) ** 2))
        rows.append([-np.sum(p * np.log2(p)), np.linalg.eigvalsh(x @ x.T).sum(), rmse])
    return np.transpose(rows)


FACE_REGIONS = [np.s_[:53], np.s_[53:89, :60], np.s_[53:89, 60:], np.s_[89:115], np.s_[115:]]


def klt_distances(images, labels, probes, components, metric):
    """(probes, people) distances to the class means, in one region's two-dimensional KLT."""
    mean = images.mean(axis=0)
    centred = images - mean
    u = np.linalg.eigh(sum(z @ z.T for z in centred))[1][:, -components:]
    v = np.linalg.eigh(sum(z.T @ z for z in centred))[1][:, -components:]
    enrolled, probed = (
        np.array([(u.T @ (x - mean) @ v).ravel() for x in xs]) for xs in (images, probes)
    )
    centres = [enrolled[labels == label].mean(axis=0) for label in np.unique(labels)]
    options = {"V": enrolled.var(axis=0)} if metric == "seuclidean" else {}
    return cdist(probed, centres, metric, **options)


def majority(votes):
    """The commonest vote; among equals, the earliest."""
    return max(votes, key=list(votes).count)
