"""What is known about a permutation group beyond its generators: its order, its elements and its rank."""
