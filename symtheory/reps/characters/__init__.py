"""Class functions and exact character tables."""

from symtheory.reps.characters.character_table import CharacterTable, character_table
from symtheory.reps.characters.class_functions import ClassFunction, character

__all__ = ["CharacterTable", "ClassFunction", "character", "character_table"]
