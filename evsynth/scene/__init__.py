"""What the camera sees: a performer before a wall, drawn frame by frame."""
