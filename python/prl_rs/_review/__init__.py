"""A model and its predictions as tables for people to read."""
