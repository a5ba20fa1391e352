"""Clusters of a graph, and the symmetric graph that averaging over them gives."""
