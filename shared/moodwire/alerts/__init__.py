"""What is worth an alert."""
