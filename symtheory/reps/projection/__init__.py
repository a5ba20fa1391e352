"""The projection Q_G onto the equivariant maps. It picks one of the methods in this package, once."""
