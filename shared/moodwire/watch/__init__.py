"""The brands and subjects that a user follows."""
