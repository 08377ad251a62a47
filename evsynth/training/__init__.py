"""One training loop, and the phases that each network runs through it."""
