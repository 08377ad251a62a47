"""From prompts to clips: sampling, one block of candidates, and filling the classes."""
