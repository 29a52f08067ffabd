"""What every process has: settings, logs, metrics and workers, and their assembly."""
