"""Prompts: their file, their embeddings and their curation."""
