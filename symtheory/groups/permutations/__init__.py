"""Permutation groups: their structure, families, classes and subgroups."""
