import os
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Client
from pathlib import Path

import numpy as np
import pytest

from lectrack.errors import ModelError
from lectrack.models.sharing import ADDRESS, shared, sharing


def asking(key):
    """A video's connection, on which a test can ask without waiting for the answer."""
    client = Client(os.environ[ADDRESS])
    client.send(key)
    assert client.recv()
    return client


def test_what_videos_ask_while_the_card_is_busy_is_one_batch_for_each_shape():
    batches, busy, free = [], threading.Event(), threading.Event()

    def double(rows):
        batches.append(rows.shape)
        busy.set()
        free.wait(10)
        return 2 * rows, rows.sum(axis=1)

    asked = [np.full(shape, n) for n, shape in enumerate([(1, 2), (2, 2), (1, 3), (3, 2), (1, 2)])]
    with sharing({"double": double}):
        *videos, killed = [asking("double") for _ in asked]
        for video, rows in zip([*videos, killed], asked, strict=True):
            video.send([rows])
            busy.wait(10)
        killed.close()
        free.set()
        for video, rows in zip(videos, asked, strict=False):
            doubled, sums = video.recv()
            assert (doubled.tolist(), sums.tolist()) == ((2 * rows).tolist(), rows.sum(1).tolist())
        assert sorted(batches) == [(1, 2), (1, 3), (6, 2)]
        assert shared("double")(np.ones((1, 1)))[0] == 2


def test_each_of_many_videos_gets_its_own_answers():
    def video(seed):
        network, random = shared("add"), np.random.default_rng(seed)
        pairs = (random.random((2, random.integers(1, 6), 3)) for _ in range(30))
        return all(np.array_equal(network(a, b)[0], a + b) for a, b in pairs)

    with sharing({"add": lambda a, b: [a + b]}), ThreadPoolExecutor(6) as videos:
        assert all(videos.map(video, range(6)))


def test_a_job_loads_for_itself_what_is_not_served():
    assert shared("ours") is None
    with sharing({"ours": lambda rows: [rows]}):
        assert shared("another detector") is None
        assert shared("ours")
        assert Path(os.environ[ADDRESS]).parent.stat().st_mode & 0o077 == 0
    assert shared("ours") is None


def test_a_fault_reaches_the_job_and_ends_the_service():
    def broken(rows):
        raise ModelError("the card fell off the bus")

    with sharing({"broken": broken}):
        with pytest.raises(ModelError, match="fell off"):
            shared("broken")(np.ones(1))
        assert shared("broken") is None
