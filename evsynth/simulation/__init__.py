"""A model of the DVS pixel, and scenes to point it at."""
