"""Step graphons and the cut norm."""
