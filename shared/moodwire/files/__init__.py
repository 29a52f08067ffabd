"""Files of posts in, and files of results out."""
