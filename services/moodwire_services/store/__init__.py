"""All durable state, in SQLite or PostgreSQL through one piece of code."""
