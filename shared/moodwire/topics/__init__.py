"""Detecting topics in a stream, and what sets a part of it apart."""
