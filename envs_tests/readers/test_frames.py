import itertools
import tracemalloc

import numpy as np
import pytest

from coreset_gym.readers.frames import resample
from coreset_gym.readers.traces import read_trace


def frames_of(rows, time_step=None, max_gap=None):
    return resample(read_trace(np.array(rows, float)), time_step, max_gap)


def seated(frames):
    """Per frame, the position on each taken seat."""
    return [
        dict(zip(frames.seat[a:b].tolist(), frames.position[a:b].tolist(), strict=True))
        for a, b in itertools.pairwise(frames.first_sample)
    ]


def test_irregular_samples_are_interpolated_as_numpy_does():
    rng = np.random.default_rng(0)
    tracks = [
        np.c_[rng.uniform(0.3, 2, 30).cumsum(), [i] * 30, rng.random((30, 2))] for i in range(5)
    ]
    frames = frames_of(np.concatenate(tracks), 0.7)
    assert np.diff(frames.outline.times) == pytest.approx(0.7)
    for time, seats in zip(frames.outline.times, seated(frames), strict=True):
        expected = [
            [np.interp(time, track[:, 0], track[:, axis]) for axis in (2, 3)]
            for track in tracks
            if track[0, 0] <= time <= track[-1, 0]
        ]
        np.testing.assert_allclose(sorted(seats.values()), sorted(expected), atol=2e-3)


def test_a_long_gap_is_skipped_and_a_short_one_is_bridged():
    rows = [(t, 1, t, 0) for t in (0, 1, 2, 5, 6, 100, 101)]
    frames = frames_of(rows)
    assert frames.outline.times.tolist() == [0, 1, 2, 3, 4, 5, 6, 100, 101]
    assert frames.position[:, 0].tolist() == frames.outline.times.tolist()
    assert frames.seat.tolist() == [0] * 7 + [1] * 2
    assert len(frames_of(rows, max_gap=2).outline.times) == 7
    assert len(frames_of(rows, max_gap=94).outline.times) == 102


def test_a_client_that_reports_less_often_stays():
    rows = [(t, 1, t, 0) for t in range(101)] + [(t, 2, t, 1) for t in range(0, 101, 20)]
    assert set(np.diff(frames_of(rows).first_sample)) == {2}


def test_rounded_times_do_not_drift_off_the_step():
    frames = frames_of([(1.8e9 + k / 10, 1, k, 0) for k in range(20_000)])
    np.testing.assert_array_equal(frames.position[:, 0], np.arange(20_000))


def test_clients_keep_their_seats_and_no_seat_is_wasted():
    rng = np.random.default_rng(1)
    spans = np.c_[rng.integers(60, size=200), rng.integers(1, 9, size=200)]
    rows = [(t, i, i, t) for i, (a, n) in enumerate(spans) for t in range(a, a + n)]
    frames = frames_of(rows)
    clients = [{seat: x for seat, (x, _) in seats.items()} for seats in seated(frames)]
    assert sum(map(len, clients)) == len(rows)
    assert len({pair for seats in clients for pair in seats.items()}) == 200
    neighbours = list(itertools.pairwise(clients))
    assert all(now[seat] == then[seat] for now, then in neighbours for seat in now.keys() & then)
    needed = max(len({*now.values(), *then.values()}) for now, then in neighbours)
    assert frames.outline.n_seats == needed


def test_memory_does_not_follow_frames_times_ids():
    row = np.arange(100_000)
    recording = read_trace(np.c_[row, row // 2, row, row])
    tracemalloc.start()
    frames = resample(recording, None, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frames.outline.n_seats == 2
    assert peak < 300 * len(row)


@pytest.mark.parametrize(
    ("time_step", "cause"), [(1e-9, "limit is.*longer time_step"), (50, "time_step=50 is too long")]
)
def test_a_step_that_does_not_fit_is_refused(time_step, cause):
    with pytest.raises(ValueError, match=cause):
        frames_of([(0, 1, 0, 0), (1, 1, 1, 1)], time_step)
