"""The decomposition of a representation into real irreducibles."""
