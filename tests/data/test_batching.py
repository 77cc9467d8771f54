import multiprocessing
import random

from torch.utils.data import DataLoader

from minitx.data import collate
from minitx.data.batching import length_buckets

EXAMPLES = [([5], [6, 7]), ([8, 9], [4])]
WANTED = [[[5, 2, 0], [8, 9, 2]], [[1, 6, 7], [1, 4, 0]], [[6, 7, 2], [4, 2, 0]]]


def test_labels_are_the_target_moved_one_place_left():
    assert [ids.tolist() for ids in collate(EXAMPLES)] == WANTED


def test_collate_works_in_a_spawned_worker():
    spawn = multiprocessing.get_context("spawn")
    (batch,) = DataLoader(
        EXAMPLES, 2, collate_fn=collate, num_workers=1, multiprocessing_context=spawn
    )
    assert [ids.tolist() for ids in batch] == WANTED


def test_buckets_hold_every_example_once_within_the_budget():
    rng = random.Random(0)
    examples = [([4] * rng.randint(1, 30), [5] * rng.randint(1, 30)) for _ in range(300)]
    batches = length_buckets(examples, 100, seed=1)
    assert sorted(i for batch in batches for i in batch) == list(range(300))
    assert all(ids.numel() <= 100 for b in batches for ids in collate([examples[i] for i in b]))
    assert batches == length_buckets(examples, 100, seed=1) != length_buckets(examples, 100, seed=2)
