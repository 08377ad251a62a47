"""Files: recordings that users bring, the Parquet dataset, exports."""
