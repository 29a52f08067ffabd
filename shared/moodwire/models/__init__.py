"""Sentiment models: their interface, the router in front of them, and the two stages that use them."""
