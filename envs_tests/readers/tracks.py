"""A small recording of our own, and ways to write it down."""

import re
import tomllib

import numpy as np
import pandas as pd

from coreset_gym.readers.traces import read_trace


def walkers(n_frames=12):
    """Three clients, who enter one after another: rows of t, id, x, y."""
    rows = [
        (t, who, 10.5 * who + 0.25 * t, 3.125 * who - 0.5 * t)
        for who in (1, 2, 3)
        for t in range(who - 1, n_frames)
    ]
    return pd.DataFrame(rows, columns=["t", "id", "x", "y"])


def save(folder, content, name="trace.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def samples(source, **options):
    """What was read, as rows of t, client, x, y."""
    recording = read_trace(source, **options)
    return np.column_stack([recording.time, recording.client + 1, recording.position])


def hints(refusal):
    """Each value of `columns` that an error proposes, as the command line would read it."""
    found = re.findall(r"columns=\{.*?\}", str(refusal.value))
    return [tomllib.loads(each)["columns"] for each in found]
