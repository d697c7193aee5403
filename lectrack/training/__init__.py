"""Trains the tracker, TRSM and the detector."""
