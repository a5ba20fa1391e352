"""The part of model.npz that holds a kernel fit."""

import numpy as np

from symtheory._core.checks import real_array
from symtheory._core.types import Floats
from symtheory.files.results.documents import Document
from symtheory.kernels.expansion import Expansion, gram_of
from symtheory.kernels.functions import kernel_data, saved_kernel
from symtheory.kernels.gram import Gram
from symtheory.kernels.orbits import orbits_of
from symtheory.kernels.shared import SharedGram
from symtheory.learning.kernel_map import KernelMap
from symtheory.learning.units import Arrangement
from symtheory.reps import Projection
from symtheory.reps.projection.saving import projection_data, read_projection


def packed_map(fit: KernelMap) -> tuple[Document, Document]:
    """Return the arrays and the description. All the terms have the same rows and the same symmetry.

    Rows that play no part in the fit, such as those of weight 0, are left out.
    """
    first, coefficients = fit.terms[0], np.array([term.coefficients for term in fit.terms])
    rows = np.flatnonzero(coefficients.any(axis=(0, 2)))
    centres = first.gram.X[rows]
    if not len(rows):  # a constant fit, whose expansion still needs a centre
        centres, rows = np.zeros((1, fit.shape[0])), np.arange(1)
    arrays = {
        "centres": centres,
        "origin": first.origin + np.zeros(fit.shape[0]),
        "coefficients": coefficients[:, rows],
    }
    return arrays, {
        "symmetry": projection_data(first.gram.Q),
        "terms": list(map(_packed_term, fit.terms)),
        "sides": [
            {"columns": list(map(int, side.columns)), "units": side.units.tolist()}
            for side in (fit.inputs, fit.outputs)
        ],
    }


def saved_map(arrays: Document, saved: Document) -> KernelMap:
    centres, origin, coefficients = (
        real_array(arrays[name], name) for name in ("centres", "origin", "coefficients")
    )
    Q = read_projection(saved["symmetry"])
    inputs, outputs = (
        Arrangement(tuple(side["columns"]), real_array(side["units"], "units")) for side in saved["sides"]
    )
    (d, k), n = Q.shape, len(centres)
    shapes = centres.shape, origin.shape, coefficients.shape, inputs.units.shape, outputs.units.shape
    if shapes != ((n, d), (d,), (len(saved["terms"]), n, k), (d,), (k,)) or any(
        sorted(side.columns) != list(range(len(side.units))) for side in (inputs, outputs)
    ):
        raise ValueError("the parts of its kernel fit do not match each other")
    if min(*inputs.units, *outputs.units) <= 0:
        raise ValueError("its kernel fit has a unit that is not positive")
    terms = (
        Expansion(_saved_gram(term, Q, centres), alpha, float(term.get("share", 0)), origin)
        for term, alpha in zip(saved["terms"], coefficients, strict=True)
    )
    return KernelMap(inputs, outputs, tuple(terms))


def _packed_term(term: Expansion) -> Document:
    """A shared fit has no share, so that a release that does not know it refuses the file."""
    how = {"factors": term.gram.factors} if isinstance(term.gram, SharedGram) else {"share": term.share}
    return {"kernel": kernel_data(term.gram.kernel)} | how


def _saved_gram(term: Document, Q: Projection, centres: Floats) -> Gram | SharedGram:
    if "factors" in term:
        whole, own = real_array(term["factors"], "factors").tolist()
        if "share" in term or whole <= 0 or own < 0 or (own and not orbits_of(Q).has_own_inputs):
            raise ValueError("the factors of its shared fit are impossible")
        return SharedGram(saved_kernel(term["kernel"]), Q, centres, (whole, own))
    if not 0 <= term["share"] <= 1:
        raise ValueError("its kernel fit has a share outside 0 to 1")
    return gram_of(saved_kernel(term["kernel"]), Q, centres)
