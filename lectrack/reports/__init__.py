"""Figures for people: their wording, their charts, and reports that stand alone."""
