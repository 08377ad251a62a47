"""The event camera: from light to events."""
