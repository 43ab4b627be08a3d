"""Pictures of a scheduled net. None needs a program, a font or a network."""
