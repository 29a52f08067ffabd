"""The featurizer: from a batch of posts to the arrays that the scorer reads."""
