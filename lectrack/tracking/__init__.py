"""The method, in five stages: shots, scan, identity, presenters and refine.

It uses no Prefect, SQL or network. Boxes in this package are in fractions of the frame's width,
in x and y alike, so that the frame is 1 wide whatever its resolution.
"""
