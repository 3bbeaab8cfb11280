"""Results that stand in for the store when a claim is tested."""

from functools import cache

import numpy as np

from nqsbook.runs import MissingResultError, Result, Store, paper, published
from nqsbook.runs.engine.schedule import with_needs
from nqsbook.runs.ensembles import ENSEMBLES, TARGETS
from nqsbook.runs.first_order import Trials, final
from nqsbook.runs.training import RandomState, Repetition, Spectrum, Training

read = cache(Store.shipped().__getitem__)
BOOK = {*with_needs(run for runs in ENSEMBLES.values() for run in runs).values()}


class Shipped:
    """The shipped results, each read once, without the ensembles that are `left_out`."""

    def __init__(self, left_out=()):
        kept = with_needs(run for name in TARGETS.keys() - left_out for run in TARGETS[name])
        hidden = with_needs(run for name in left_out for run in TARGETS[name])
        self.hidden = {run for name, run in hidden.items() if name not in kept} - BOOK

    def __getitem__(self, run):
        if run in self.hidden:
            raise MissingResultError
        return read(run)


class Tampered:
    """Results seen through a function that makes them wrong."""

    def __init__(self, results, change):
        self.results, self.change = results, change

    def __getitem__(self, run):
        return Result(self.change(self.results, run), {})


class Published:
    """The paper's own curves for the Ising ring, in place of our runs. It has no other seeds."""

    def __getitem__(self, run):
        source = run.source if isinstance(run, Spectrum) else run
        if isinstance(source, Repetition) or isinstance(source, RandomState) and source.seed:
            raise MissingResultError
        if isinstance(run, Training):
            return self._energies(run)
        if isinstance(run, Trials):
            drawn = paper.ring_rmsprop(run.field, run.optimizer.rate)
            return {"final": final(self._energies(drawn)["energy"][None])}
        field = source.model.coupling if run.epoch else 1.0
        where = {"field": field, "epoch": run.epoch}
        points = [published("fig2b_spectra", **where)]
        if run.epoch == 2000:
            points.append(published("fig2c_converged", field=field))
        known = {k: value for each in points for k, value in zip(each["index"], each["eigenvalue"])}
        index, values = np.transpose(sorted(known.items()))
        logs = np.interp(np.arange(1, 2465), index, np.log(values.clip(1e-20)), right=-46)
        return {"eigenvalues": np.exp(logs)}

    def _energies(self, run):
        field, rate = run.model.coupling, run.optimizer.rate
        if rate == 0.01:
            points = published("fig2a_energy", field=field)
        else:
            table = "fig6_energy" if field <= 1 else "fig10_energy"
            points = published(table, field=field, learning_rate=rate)
        curve = np.interp(np.arange(2000), points["epoch"], points["rescaled_energy"])
        return {"energy": curve, "exact": 0.0}
