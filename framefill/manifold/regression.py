"""The regressions of the LQR thesis (Dhingra, 2013), each as weights on its samples.

A prediction is ``weights @ samples``, so one solve serves any number of outputs, such as every pixel of a frame.
All functions also take stacks of problems along leading axes.
"""

import numpy as np

# Relative size below which a number is taken for rounding error.
NEGLIGIBLE = 1e-12


def linear_weights(latents: np.ndarray, query: np.ndarray, reg: float = 1e-3) -> np.ndarray:
    """Weights (k,) that sum to one and best rebuild `query` (m,) from `latents` (k, m), as in LLE (eq. 2.9-2.11).

    `reg` is the thesis's lambda_L, a fraction of the neighbourhood's spread.
    """
    offsets = np.asarray(latents, float) - np.asarray(query, float)[..., None, :]
    covariance = offsets @ offsets.mT
    spread = np.linalg.trace(covariance)[..., None, None]
    k = covariance.shape[-1]
    weights = np.linalg.solve(
        covariance / np.where(spread > 0, spread, 1) + max(reg, NEGLIGIBLE) * np.eye(k), np.ones(k)
    )
    return weights / weights.sum(axis=-1, keepdims=True)


def quadratic_weights(coordinates: np.ndarray, query: np.ndarray, reg: float, unit: float = 1.0) -> np.ndarray:
    """Weights (k,) that evaluate at `query` (m,) the ridge quadratic fit over `coordinates` (k, m) (eq. 2.18-2.19).

    `reg` is the thesis's lambda_Q. It shrinks every coefficient, the constant too, and is in the data's own units, of
    which the coordinates count `unit` as one. So that no term is lost to rounding at any size, the neighbourhood is
    scaled to a radius of 1, and the ridge on each term is scaled to match.
    """
    radius = np.abs(coordinates).max(axis=(-2, -1))[..., None]
    radius = np.where(radius > 0, radius, 1)
    design = _monomials(coordinates / radius[..., None])
    degrees = np.log2(_monomials(np.full(np.shape(coordinates)[-1], 2)))
    with np.errstate(divide="ignore", over="ignore"):
        ridge = np.exp(np.log(reg) / 2 - degrees * (np.log(radius) + np.log(unit))).clip(NEGLIGIBLE, 1 / NEGLIGIBLE)
    left, right = np.linalg.qr(np.concatenate([design, ridge[..., None] * np.eye(len(degrees))], axis=-2))
    return (left[..., : design.shape[-2], :] @ np.linalg.solve(right.mT, _monomials(query / radius)[..., None]))[..., 0]


def lqr_weights(
    gram: np.ndarray,
    latents: np.ndarray,
    query: np.ndarray,
    *,
    tangent: slice = slice(None),
    linear: slice = slice(None),
    n_normal: int | None = None,
    energy: float = 0.99,
    reg_linear: float = 1e-3,
    reg_quadratic: float = 1.0,
    unit: float = 1.0,
) -> np.ndarray:
    """Weights (k,), summing to one, that give the Local Quadrature Reconstruction at `query` (algorithm 1).

    `gram` (k, k) holds the neighbours' inner products, about any origin; subtracting one neighbour from all of them
    first keeps it accurate. `latents` is (k, m) and `query` (m,). The slices say which neighbours span the tangent
    space (k1) and which place the query on it (k2). Without `n_normal` (d), components are kept until they hold the
    fraction `energy` of the variance (eq. 2.20). The points were divided by `unit`.
    """
    gram, latents = np.asarray(gram, float), np.asarray(latents, float)
    dim = latents.shape[-1]
    weights = np.zeros(latents.shape[:-1])
    weights[..., tangent] = 1 / weights[..., tangent].shape[-1]

    # PCA from the Gram matrix: component j is the weighted sum axes[:, j] / lengths[j] of the neighbours.
    products = gram[..., tangent, :] - gram[..., tangent, :].mean(axis=-2, keepdims=True)
    products -= products[..., tangent].mean(axis=-1, keepdims=True)
    variances, axes = np.linalg.eigh(products[..., tangent])
    variances, axes = variances[..., ::-1], axes[..., ::-1]
    real = variances > NEGLIGIBLE * np.linalg.trace(gram)[..., None]
    variances, axes = variances * real, axes * real[..., None, :]
    lengths = np.sqrt(np.where(real, variances, 1))

    blend = linear_weights(latents[..., linear, :], query, reg_linear)
    along, along_lengths = axes[..., :dim], lengths[..., :dim]
    position = (along.mT @ products[..., linear] @ blend[..., None])[..., 0] / along_lengths
    curve = quadratic_weights(along * along_lengths[..., None, :], position, reg_quadratic, unit)

    if n_normal is None:
        kept = variances.cumsum(axis=-1) - variances <= energy * variances.sum(axis=-1, keepdims=True)
        across = (axes * kept[..., None, :])[..., dim:]
    else:
        across = axes[..., dim : dim + n_normal]
    steps = along @ (position / along_lengths)[..., None] + across @ (across.mT @ curve[..., None])
    weights[..., tangent] += steps[..., 0] - steps.mean(axis=-2)
    return weights


def _monomials(coordinates: np.ndarray) -> np.ndarray:
    """Every product of at most two coordinates, along the last axis."""
    coordinates = np.asarray(coordinates, float)
    padded = np.concatenate([np.ones_like(coordinates[..., :1]), coordinates], axis=-1)
    return np.concatenate([padded[..., i, None] * padded[..., i:] for i in range(padded.shape[-1])], axis=-1)
