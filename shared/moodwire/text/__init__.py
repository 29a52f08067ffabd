"""Text cleaning, the same in training and in serving."""
