"""How the default networks learn."""
