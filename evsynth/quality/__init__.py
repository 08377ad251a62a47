"""The gate, and the measures of a dataset."""
