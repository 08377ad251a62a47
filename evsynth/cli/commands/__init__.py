"""A module a command; each defines the function of its own name."""
