"""What the paper demands of the levels, checked from scratch with NumPy."""

import numpy as np
from scipy.spatial.distance import cdist

from coreset_gym.core.streams import noise
from coreset_gym.coresets.levels import FAR, NEAR


def true_error(points, summary):
    return cdist(points, summary).min(axis=1).max() if len(points) else 0.0


def entries_of(levels, level, which):
    start = levels.offset[level]
    return levels.entries[which, start : start + levels.length[level, which]]


def seats_of(levels, level, which):
    entries = entries_of(levels, level, which)
    return (~entries if which == FAR else entries) & 0xFFFFFFFF


def check_levels(levels, positions, present):
    """Properties 4.4 and 4.5, and the weights. Returns each level's members and sample."""
    members, found = np.flatnonzero(present), []
    n_levels = levels.n_built[0]
    for level in range(n_levels):
        first, stop = levels.first[level : level + 2]
        sample = levels.sample[first:stop]
        near = np.concatenate([sample, seats_of(levels, level, NEAR)])
        far = seats_of(levels, level, FAR)
        assert np.array_equal(np.sort(np.concatenate([near, far])), np.sort(members))
        assert np.array_equal(levels.spot[:, first:stop].T, positions[sample])
        found.append((members, sample))
        if len(members):
            to_sample = cdist(positions[near], positions[sample])
            owners = levels.owner[near] - first
            own = to_sample[np.arange(len(near)), owners]
            assert np.allclose(own, to_sample.min(axis=1), rtol=1e-6, atol=0)
            assert np.array_equal(np.bincount(owners), levels.weight[first:stop])
        if level < n_levels - 1:
            assert 1 / 4 < len(near) / len(members) < 3 / 4
            assert own.max() <= cdist(positions[far], positions[sample]).min() * (1 + 1e-6)
        members = far
    assert len(members) == 0
    assert levels.first[n_levels] <= len(levels.sample)
    return found


def check_kinematic(state, present):
    """Also Property 4.3, and that the heaps are in order, indexed and true to the records."""
    levels, recorded = state.levels, state.recorded.T
    with np.errstate(over="ignore"):
        keys = noise(state.salt[0], np.arange(len(present))) >> 1
    for level, (members, sample) in enumerate(check_levels(levels, recorded, present)):
        assert len(sample) > 0 or not present.any()
        assert np.array_equal(np.sort(keys[sample]), np.sort(keys[members])[: len(sample)])
        for which in (NEAR, FAR):
            heap, seats = entries_of(levels, level, which), seats_of(levels, level, which)
            index = np.arange(len(heap))
            assert (heap[(index[1:] - 1) // 2] > heap[1:]).all()
            assert np.array_equal(state.place[level, seats], index)
            if len(heap):
                squares = ((~heap if which == FAR else heap) >> 32).astype(np.int32)
                expected = cdist(recorded[seats], recorded[sample], "sqeuclidean").min(axis=1)
                assert np.allclose(squares.view(np.float32), expected, rtol=1e-5, atol=0)
