"""The scorer: from features to sentiment."""
