"""The way of a post from arrival to the store, as every service shares it."""
