"""Subgroups: the whole lattice of a small group, and chains within a large one."""
