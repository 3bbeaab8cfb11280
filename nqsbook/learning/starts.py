"""The RBMs from which trials start."""

import numpy as np

from ..states.rbm import RBM
from ..states.tied import TiedRBM
from ..symmetry.characters import Character
from ..symmetry.group import Group, spin_flip
from ..symmetry.projected import Projected, own_parity
from ..symmetry.rough import RoughlyProjected
from .sampling import MOST_LISTED, configurations

WIDER = 4  # A tied RBM has this many times the hidden units, and still far fewer parameters.


def fresh(signs: np.ndarray, hidden: int, rng: np.random.Generator) -> RBM:
    """Small random weights, which change log ψ by about as much at any size, and a sign rule."""
    n = len(signs)
    return RBM(1j * signs, np.zeros(hidden), _noise(rng, 0.4 * n**-0.75, n, hidden))


def fresh_tied(signs: np.ndarray, hidden: int, ties: Group, rng: np.random.Generator) -> TiedRBM:
    """The counterpart of `fresh` that the group `ties` leaves unchanged, but for its signs."""
    n, filters = len(signs), max(1, round(WIDER * hidden / len(ties)))
    weights = _noise(rng, 0.4 * n**-0.75 / filters**0.5, n, filters)
    return TiedRBM(ties, np.zeros(n // len(ties)), np.zeros(filters), weights, signs)


def projection(
    psi: RBM | TiedRBM, signs: np.ndarray, character: Character, rng: np.random.Generator
) -> Projected:
    """`psi` with a little noise, so that it has a part with every character, and that part."""
    n, m = psi.weights.shape
    weights = (psi.weights + _noise(rng, 0.15 / n, n, m)).ravel()
    a = 1j * signs if isinstance(psi, RBM) else np.zeros_like(psi.a)
    shaken = psi.with_parameters(np.r_[a, np.zeros(m), weights])
    flip = character.group.index(spin_flip(n))
    # Without biases an RBM has a parity of its own, and if that is right it halves the work.
    if flip < 0 or abs(character.values[flip] - own_parity(shaken)) > 0.5:
        a, b = (bias + _noise(rng, 0.1 / n**0.5, len(bias)) for bias in (psi.a, psi.b))
        shaken = psi.with_parameters(np.r_[a, b, weights])
    is_sampled = configurations(n, psi.magnetization) > MOST_LISTED
    return (RoughlyProjected if is_sampled else Projected)(shaken, character)


def _noise(rng: np.random.Generator, scale: float, *shape: int) -> np.ndarray:
    real, imag = scale * rng.standard_normal((2, *shape))
    return real + 1j * imag
