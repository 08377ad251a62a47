"""From requests to clips with any generator: blocks, workers, and filling the classes."""
