"""Learning from feedback while serving."""
