"""Any NetKet model on spin ½ as a state. JAX is imported only when one is made."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from .custom import CustomState
from .packing import probe_spins

ROWS = 16, 64, 512, 4096  # Batches are padded to one of these, so that JAX seldom compiles.
ENTRIES = 2**21  # In one batch of derivatives.


class NetKetState(CustomState):
    """What `from_netket` makes of a model that is not a plain RBM.

    `parameters` are in double precision and in the order of `jax.flatten_util.ravel_pytree`. They
    are complex if all of NetKet's are and ψ is holomorphic, and then the metric is S. Otherwise
    they are the real parts of all, then the imaginary parts of the complex ones, and it is Re S.
    """

    def __init__(self, model: Model, magnetization: int | None) -> None:
        self.model, self.sites, self.magnetization = model, model.sites, magnetization
        model.find_holomorphy(probe_spins(self, np.random.RandomState(0)))
        super().__init__(model.sites, model.start, model.log_psi, model.derivatives, magnetization)

    def _described(self) -> str:
        return f"{self.model.name}, metric {'S' if self.model.holomorphic else 'Re S'}"


class Model:
    """The model of `vstate` with `variables`, as functions of one flat vector.

    `values` are NetKet's names for our spins +1 and −1.
    """

    def __init__(self, vstate: Any, variables: Any, values: np.ndarray) -> None:
        import jax

        self.name, self.sites = type(vstate.model).__name__, vstate.hilbert.size
        self._apply, self._values = vstate._apply_fun, values
        self._fixed = {name: part for name, part in variables.items() if name != "params"}
        self._structure: Any
        leaves, self._structure = jax.tree.flatten(variables.get("params", {}))
        if not leaves:
            raise ValueError(f"The model {self.name} has no parameters.")
        self._leaves = [(np.shape(leaf), np.iscomplexobj(leaf)) for leaf in leaves]
        self._complex = np.concatenate([np.full(np.size(x), np.iscomplexobj(x)) for x in leaves])
        self._start = np.concatenate([*map(np.ravel, leaves), np.empty(0)])  # In double precision.
        self.holomorphic = False

    @property
    def start(self) -> np.ndarray:
        """The parameters that the model came with."""
        flat = self._start
        return flat if self.holomorphic else np.r_[flat.real, flat.imag[self._complex]]

    def _joined(self, parameters: np.ndarray) -> np.ndarray:
        """One number for each of NetKet's parameters."""
        if len(parameters) == len(self._start):
            return parameters
        flat = parameters[: len(self._start)].astype(complex)
        flat.imag[self._complex] = parameters[len(flat) :]
        return flat

    def tree(self, parameters: np.ndarray) -> Any:
        """`parameters` as NetKet holds them."""
        flat, leaves, start = self._joined(parameters), [], 0
        for shape, is_complex in self._leaves:
            leaf = flat[start : (start := start + int(np.prod(shape)))].reshape(shape)
            leaves.append(leaf if is_complex else leaf.real)
        return self._structure.unflatten(leaves)

    @cached_property
    def _compiled(self) -> tuple[Callable, Callable]:
        """log ψ, and the gradient of Re(factor × log ψ), for each row."""
        import jax
        import netket  # noqa: F401  (in a new process, this turns on double precision)

        def logs(tree: Any, spins: Any) -> Any:
            theirs = jax.numpy.where(spins > 0, *self._values)
            return self._apply({"params": tree, **self._fixed}, theirs).reshape(len(spins))

        def gradient(flat: Any, factor: Any, row: Any) -> Any:
            found = jax.grad(lambda tree: (factor * logs(tree, row[None])[0]).real)(self.tree(flat))
            return jax.numpy.concatenate([leaf.ravel() for leaf in jax.tree.leaves(found)])

        gradients = jax.vmap(gradient, (None, None, 0))
        return jax.jit(lambda flat, spins: logs(self.tree(flat), spins)), jax.jit(gradients)

    def log_psi(self, parameters: np.ndarray, spins: np.ndarray) -> np.ndarray:
        flat = self._joined(parameters)
        return _padded(lambda rows: self._compiled[0](flat, rows), spins, ROWS)

    def _gradients(self, flat: np.ndarray, factor: complex, spins: np.ndarray) -> np.ndarray:
        size = int(np.clip(ENTRIES // len(flat), 8, 256))
        return _padded(lambda rows: self._compiled[1](flat, factor, rows), spins, (size,))

    @cached_property
    def _has_phase(self) -> bool:
        return np.iscomplexobj(self.log_psi(self._start, np.ones((1, self.sites))))

    def derivatives(self, parameters: np.ndarray, spins: np.ndarray) -> np.ndarray:
        flat = self._joined(parameters)
        if self.holomorphic:
            return self._gradients(flat, 1 + 0j, spins)

        def of_real_part(factor: complex) -> np.ndarray:
            found = self._gradients(flat, factor, spins)  # JAX gives ∂/∂Re z − i ∂/∂Im z.
            if np.isrealobj(found):
                return found
            return np.hstack([found.real, -found.imag[:, self._complex]])

        modulus = of_real_part(1 + 0j)
        return modulus + 1j * of_real_part(-1j) if self._has_phase else modulus

    def find_holomorphy(self, spins: np.ndarray) -> None:
        """Test the Cauchy–Riemann equations, here and where training might lead."""
        real, imag = np.random.RandomState(0).standard_normal((2, len(self._start)))

        def holds(distance: float) -> bool:
            flat = self._start + distance * (real + 1j * imag)
            of_real, of_imag = (self._gradients(flat, f, spins) for f in (1 + 0j, -1j))
            allowed = 1e-9 * abs(of_real).max(axis=1, keepdims=True)
            return not (abs(of_real - 1j * of_imag) > allowed).any()

        self.holomorphic = bool(self._complex.all()) and all(map(holds, (0, 0.03, 1)))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiled"}


def _padded(function: Callable, spins: np.ndarray, sizes: tuple[int, ...]) -> np.ndarray:
    """`function(spins)`, from batches that each have one of the `sizes`."""
    spins, parts, start = spins.astype(np.int8), [], 0
    while (left := len(spins) - start) > 0:
        size = max(size for size in sizes if size <= max(sizes[0], 2 * left))
        rows = spins[start : (start := start + size)]
        full = rows if len(rows) == size else np.resize(rows, (size, rows.shape[1]))
        parts.append(np.asarray(function(full))[: len(rows)])
    return np.concatenate(parts)
