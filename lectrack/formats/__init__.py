"""Files that users hand in and take away: truth, tracks and tables."""
