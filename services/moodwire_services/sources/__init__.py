"""Getting posts from elsewhere to a running moodwire."""
