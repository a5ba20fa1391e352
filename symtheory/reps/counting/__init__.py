"""The dimensions of spaces of equivariant maps, as exact means of characters over the group."""
