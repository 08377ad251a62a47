"""The clip type, and events to frames and back. Knows nothing else of evsynth."""
