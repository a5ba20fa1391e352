"""Which column is which node and channel, and how two such layouts are matched."""
