"""The gateway service: the REST API and the live page."""
