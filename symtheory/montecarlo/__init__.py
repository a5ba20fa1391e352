"""Simulation: the independent check of the closed forms."""
