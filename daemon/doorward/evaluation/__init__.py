"""Accuracy: protocols, curves and reports."""
