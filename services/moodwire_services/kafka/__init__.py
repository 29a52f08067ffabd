"""Kafka: topics, consuming, producing and the records between services."""
