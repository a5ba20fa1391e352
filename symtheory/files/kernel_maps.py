"""The part of model.npz that holds a kernel fit."""

import numpy as np

from symtheory._core.checks import real_array
from symtheory.files.results.documents import Document
from symtheory.kernels.expansion import Expansion, gram_of
from symtheory.kernels.functions import saved_kernel
from symtheory.learning.kernel_map import KernelMap
from symtheory.learning.units import Arrangement
from symtheory.reps import Projection


def packed_map(fit: KernelMap) -> tuple[Document, Document]:
    """Return the arrays and the description. All the terms have the same rows and the same symmetry."""
    first = fit.terms[0]
    arrays = {
        "centres": first.gram.X,
        "origin": first.origin + np.zeros(fit.shape[0]),
        "coefficients": np.array([term.coefficients for term in fit.terms]),
    }
    return arrays, {
        "symmetry": first.gram.Q._as_dict(),
        "terms": [{"kernel": term.gram.kernel._as_dict(), "share": term.share} for term in fit.terms],
        "sides": [
            {"columns": list(map(int, side.columns)), "units": side.units.tolist()}
            for side in (fit.inputs, fit.outputs)
        ],
    }


def saved_map(arrays: Document, saved: Document) -> KernelMap:
    centres, origin, coefficients = (
        real_array(arrays[name], name) for name in ("centres", "origin", "coefficients")
    )
    Q = Projection._from_dict(saved["symmetry"])
    inputs, outputs = (
        Arrangement(tuple(side["columns"]), real_array(side["units"], "units")) for side in saved["sides"]
    )
    (d, k), n = Q.shape, len(centres)
    shapes = centres.shape, origin.shape, coefficients.shape, inputs.units.shape, outputs.units.shape
    if shapes != ((n, d), (d,), (len(saved["terms"]), n, k), (d,), (k,)) or any(
        sorted(side.columns) != list(range(len(side.units))) for side in (inputs, outputs)
    ):
        raise ValueError("the parts of its kernel fit do not match each other")
    terms = (
        Expansion(gram_of(saved_kernel(term["kernel"]), Q, centres), alpha, float(term["share"]), origin)
        for term, alpha in zip(saved["terms"], coefficients, strict=True)
    )
    return KernelMap(inputs, outputs, tuple(terms))
