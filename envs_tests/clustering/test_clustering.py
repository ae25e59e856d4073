import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering, KMeans

from coreset_gym.clustering import agglomerative, insert_greedily, kmeans, kmeans_threshold
from coreset_gym.maps import load_map
from coreset_gym.readers.instances import read_instance


def same_partition(a, b):
    return np.array_equal(a[:, None] == a, b[:, None] == b)


def offsets(points, labels):
    means = np.array([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    return np.linalg.norm(points - means[labels], axis=1)


@pytest.mark.parametrize("method", ["average", "single", "complete"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_the_threshold_gives_scipys_partition(method, metric):
    rng = np.random.default_rng(0)
    for _ in range(30):
        points = rng.normal(size=(rng.integers(2, 150), 2)) * 10 ** rng.uniform(-3, 5)
        factor = rng.uniform(0.1, 1.2)
        gaps = pdist(points, {"manhattan": "cityblock"}.get(metric, metric))
        expected = fcluster(linkage(gaps, method), factor * gaps.mean(), "distance")
        ours = agglomerative(points, threshold_factor=factor, linkage=method, metric=metric)
        assert same_partition(ours, expected)


def test_a_count_gives_scikit_learns_partition_far_from_the_origin():
    rng = np.random.default_rng(1)
    for k in (1, 2, 7, 59, 60):
        points = rng.uniform(0, 50, (60, 2)) + 5e6
        expected = AgglomerativeClustering(k, linkage="average").fit_predict(points)
        assert same_partition(agglomerative(points, n_clusters=k), expected)


def test_set_a_has_the_thesiss_clusters(public_data):
    files = sorted((public_data / "cvrp").glob("A-n*.vrp"))
    sets = [read_instance(file).points for file in files]
    assert [agglomerative(points).max() + 1 for points in sets] == [7, 10, 10, 11, 11]
    label_at = dict(zip(map(tuple, sets[0]), agglomerative(sets[0]), strict=True))
    assert label_at[61, 59] == label_at[61, 62]
    assert list(label_at.values()).count(label_at[58, 30]) > 1


def test_kmeans_is_a_fixed_point_as_tight_as_scikit_learns():
    rng, ratios = np.random.default_rng(2), []
    for seed in range(12):
        points, k = rng.uniform(size=(80, 2)), int(rng.integers(2, 9))
        labels = kmeans(points, k, seed=seed)
        means = np.array([points[labels == label].mean(axis=0) for label in range(k)])
        assert (np.linalg.norm(points[:, None] - means, axis=2).argmin(axis=1) == labels).all()
        theirs = KMeans(k, n_init=10, random_state=seed).fit(points).inertia_
        ratios.append((offsets(points, labels) ** 2).sum() / theirs)
    assert np.mean(ratios) < 1.02


def test_kmeans_by_threshold_stops_at_the_first_k_that_fits():
    rng = np.random.default_rng(3)
    blobs = np.repeat([(0, 0), (100, 0), (0, 100), (100, 100)], 10, axis=0)
    labels = kmeans_threshold(blobs + rng.normal(size=blobs.shape))
    assert labels.tolist() == np.repeat(range(4), 10).tolist()
    points = rng.uniform(size=(70, 2))
    assert offsets(points, kmeans_threshold(points)).max() <= pdist(points).mean() / 2


def test_path_lengths_keep_clusters_on_one_side_of_a_wall():
    walls = np.zeros((30, 9))
    walls[:28, 4] = 1
    points = [(3, 0), (5, 0), (3, 6), (5, 6)]
    paths = load_map(walls).distances(points)
    assert agglomerative(points, n_clusters=2).tolist() == [0, 0, 1, 1]
    assert agglomerative(points, distances=paths).tolist() == [0, 1, 0, 1]
    assert kmeans(points, 2, distances=paths).tolist() == [0, 1, 0, 1]
    assert kmeans_threshold(points, distances=paths).tolist() == [0, 1, 0, 1]
    assert insert_greedily(points, [0, 1], distances=paths).tolist() == [0, 1, 0, 1]


def test_a_newcomer_joins_the_nearest_mean_and_moves_it():
    points = [(0, 0), (8, 0), (12, 0), (8.5, 0), (7.5, 0), (7, 0)]
    # The means are 4 and 12, then 4 and 10.25, then 4 and 9.33.
    assert insert_greedily(points, [5, 5, 9]).tolist() == [5, 5, 9, 9, 9, 9]


@pytest.mark.parametrize("cluster", [agglomerative, kmeans_threshold, lambda p: kmeans(p, 3)])
def test_no_points_one_point_and_coinciding_points(cluster):
    assert cluster([]).tolist() == []
    assert cluster([(1, 2)]).tolist() == [0]
    assert cluster([(0.1, 0.7)] * 40).tolist() == [0] * 40


def test_ties_on_a_lattice_still_give_the_count_asked_for():
    lattice = np.indices((7, 7)).reshape(2, -1).T
    for k in range(1, 50, 6):
        assert len(set(agglomerative(lattice, n_clusters=k))) == k


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"points": [(0, np.nan)]}, "finite"),
        ({"points": [(0, 1, 2)]}, "shape"),
        ({"linkage": "avrage"}, "'average'"),
        ({"n_clusters": 0}, "n_clusters"),
        ({"threshold_factor": -1}, "threshold_factor"),
        ({"distances": squareform([1, 2, 3])}, "shape"),
        ({"points": np.zeros((20_001, 2))}, "at most 20,000"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        agglomerative(**{"points": [(0, 0), (1, 1)]} | arguments)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"seed": -1}, "seed"),
        ({"threshold_factor": "half"}, "threshold_factor"),
        ({"distances": 1e300 * (1 - np.eye(3))}, "distances"),
    ],
)
def test_what_a_kernel_could_not_take_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        kmeans_threshold(np.eye(3, 2), **options)
