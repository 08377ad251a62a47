"""The gate with its classifier, and the measures of a dataset."""
