"""The full fault run, with the real tracker: `python -m benchmarks.faults [SEED]`.

Run it as root, or it cannot mount the small disk that it fills.
"""

import sys
import tempfile
from pathlib import Path

from tests.flows.cluster import Cluster
from tests.flows.scenarios import IMPATIENT, faulty_night, generated, small_disk

KILLS = 20
LONGEST_PAUSE_SECONDS = 8

if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    with tempfile.TemporaryDirectory() as folder:
        recordings = generated(Path(folder), 2, seconds=96)
    with small_disk() as disk, Cluster(IMPATIENT, disk) as cluster:
        struck = faulty_night(cluster, recordings, KILLS, seed, LONGEST_PAUSE_SECONDS)
    print("Every job ended done, with the undisturbed run's events and boxes:", struck)
