"""The featurizer service: reads posts, builds features and learns topics."""
