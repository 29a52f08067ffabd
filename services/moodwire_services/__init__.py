"""The services around the library: HTTP, Kafka, SQL and the command line."""
