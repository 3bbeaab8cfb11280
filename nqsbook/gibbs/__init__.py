"""Coherent Gibbs states of classical Ising models, and their quantum Fisher matrix."""

from .sampled import sampled_rank, sampled_spectrum, sampled_trace
from .spectrum import gibbs_spectrum, gibbs_trace
from .state import CRITICAL_BETA, gibbs_state
from .wolff import Wolff

__all__ = [
    "CRITICAL_BETA",
    "Wolff",
    "gibbs_spectrum",
    "gibbs_state",
    "gibbs_trace",
    "sampled_rank",
    "sampled_spectrum",
    "sampled_trace",
]
