"""`GameSelector`, and the two payoffs that it can play."""
