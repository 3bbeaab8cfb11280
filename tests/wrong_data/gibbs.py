"""Results that should change the verdict of each claim about Gibbs states."""

from dataclasses import replace

import numpy as np

from nqsbook.runs import published


def changed(name, change):
    def wrong(results, run):
        result = results[run]
        return {**result, name: change(result[name], run)} if name in result else result

    return wrong


def published_spectrum(values, run):
    points = published("fig4a_spectra", beta=run.beta)
    return np.interp(np.arange(1, 5051), points["index"], points["eigenvalue"])


SMOOTH = changed("eigenvalues", lambda values, run: np.geomspace(1, 1e-8, len(values)))

WRONG = {
    "gibbs-mapping": changed("error", lambda error, run: 1e-6),
    "gibbs-step": SMOOTH,
    "gibbs-critical-step": changed("eigenvalues", lambda values, run: np.r_[1, values]),
    "gibbs-slides-kink": changed("eigenvalues", lambda values, run: values.repeat(2)),
    "gibbs-collapse": lambda results, run: results[replace(run, beta=0.1)],
    "gibbs-spectra": changed("eigenvalues", published_spectrum),
    "gibbs-rank": changed("eigenvalues", lambda values, run: values[:100]),
    "gibbs-trace-peak": changed("exact", lambda values, run: np.sort(values)),
    "gibbs-trace-values": changed("exact", lambda values, run: run.published()),
}
