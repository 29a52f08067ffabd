"""The two transformers whose labels the shipped models learn from."""
