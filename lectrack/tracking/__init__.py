"""The method: survey, follow, search, re-identify, settle. No Prefect, no SQL, no network.

Boxes in this package are in fractions of the frame's width, in x and y alike, so that the frame is
1 wide and `aspect` high whatever its resolution.
"""
