"""Frames to tracks, tracks to visits, visits to matches."""
