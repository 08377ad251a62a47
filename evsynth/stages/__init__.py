"""The stages of `dvc.yaml`, a module each. Its `run` takes the workspace and its settings."""
