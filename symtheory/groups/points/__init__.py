"""The finite groups of rotations and reflections of space, with the names that physicists and chemists use."""
