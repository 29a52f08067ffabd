"""The scorer service: scores and stores posts, learns from feedback and raises alerts."""
