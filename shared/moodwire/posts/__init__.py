"""Posts: their shape, their limits, and reading them from records and files."""
