"""Least squares among the equivariant maps: blocks, spectra and ridge paths. It knows no estimator."""
