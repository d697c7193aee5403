"""The shapes of TRSM's input and features."""

from lectrack.models.crops import Framing

FRAMING = Framing((48, 96), (1.2, 1.2), squareness=0)
"""The margin shows whether a box has cut its person."""
WIDTH = 256
TOKENS = 18
PARTS = 3
"""The head, the torso and the legs."""
EMBEDDING = PARTS * 64
FEATURES = TOKENS * WIDTH + EMBEDDING
