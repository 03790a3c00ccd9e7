"""Enrols, forgets and expires subjects, and publishes galleries for search."""
