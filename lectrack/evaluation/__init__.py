"""Measuring tracks against truth."""
