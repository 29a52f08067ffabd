"""What a word is, for every part of moodwire. It knows no sentiment model."""
