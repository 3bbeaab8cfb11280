"""Wrong data for the claims on first-order methods, classical learning and flat minima."""

from dataclasses import replace

import numpy as np

from nqsbook.runs import classical, paper


def ending_at(level, rule="PaperRMSProp"):
    """Every run of one rule falls straight to a rescaled energy of `level`."""

    def change(results, run):
        result = results[run]
        if type(getattr(run, "optimizer", None)).__name__ != rule:
            return result
        if "final" in result:
            return finals(lambda run: level)(results, run)
        excess = (result["energy"][0] - result["exact"]) * np.r_[1, np.full(run.steps - 1, level)]
        return {**result, "energy": result["exact"] + excess}

    return change


def finals(level):
    """Every seed ends at `level(run)`."""
    return lambda results, run: {
        **results[run],
        "final": np.full_like(results[run]["final"], level(run)),
    }


def reversed_pushes(results, run):
    return {**results[run], "pushed": results[run]["pushed"][:, ::-1]}


def ring_for_digits(field):
    return lambda results, run: results[
        classical.RINGS[field] if isinstance(run, classical.DigitSpectrum) else run
    ]


def untrained_adam(results, run):
    result = results[run]
    return {**result, "held_out": result["held_out"][:, :1]} if run.method == "Adam" else result


WRONG = {
    "rmsprop-sticks": ending_at(0),
    "rmsprop-recovers": ending_at(0.14),
    "rmsprop-critical": ending_at(0.14),
    "rmsprop-spike": ending_at(0),
    "rmsprop-erratic": ending_at(0),
    "rmsprop-as-low": ending_at(0.14),
    "rmsprop-chance": finals(lambda run: 0.14),
    "rmsprop-local-minima": finals(lambda run: 0.14 * (run.arm == "plain")),
    "sr-any-rate": ending_at(0.14, "SR"),
    "first-order-fails": lambda results, run: results[
        replace(run, search=replace(run.search, method="SR"))
    ],
    "singular-is-the-reason": finals(lambda run: 0.14),
    "classical-smooth": ring_for_digits(2.0),
    "critical-like-classical": ring_for_digits(1.0),
    "first-order-works-classically": untrained_adam,
    "spectrum-reveals-state": lambda results, run: results[paper.ring(1.0).spectrum()],
    "flat-is-robust": reversed_pushes,
    "large-changes-are-harmless": reversed_pushes,
    "diagonal-sr-fails": finals(lambda run: "Diagonal" in repr(run.optimizer)),
}
