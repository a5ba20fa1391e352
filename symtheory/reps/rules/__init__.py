"""The ways to build a representation. Each is a subclass of `Rule`."""
