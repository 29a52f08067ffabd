"""Finding the posts in other programs' exports. Files and the library guess; REST and Kafka do not."""
