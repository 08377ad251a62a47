"""A workspace: its paths and settings, how it is made, and what its stages share."""

from evsynth.workspace.paths import Workspace

__all__ = ["Workspace"]
