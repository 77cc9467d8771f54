"""`minitx train` and `pretrain` when things go wrong, in several processes, on other scripts."""

import csv
import itertools
import os
import random
import socket
import subprocess
import sys
from pathlib import Path

import filelock
import psutil
import pytest
import torch
from safetensors.torch import load_file

from minitx import InputError, Translator, storage
from minitx.data import phrasebook
from minitx.training import score
from minitx.training.run import CHECKPOINT, Run
from minitx.translator import recipes
from minitx.translator.run import TranslationTask

PRETRAIN = ["pretrain", "--data", "text.txt", "--steps", "6", "--batch-tokens", "256", "--out"]
TRAIN = ["train", "--data", "phrasebook", "--steps", "6", "--out"]
# Gets Ctrl-C, or is killed, while its third checkpoint is on the way to the disk.
DYING = """
import itertools, os, psutil, signal, sys, torch
import minitx.cli, minitx.training.run
minitx.training.run._CHECKPOINT_SECONDS = 0
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
ends = {"interrupted": lambda: signal.raise_signal(signal.SIGINT), "killed": psutil.Process().kill}
end, threads, calls = ends[sys.argv.pop(1)], int(sys.argv.pop(1)), itertools.count()
torch.set_num_threads(threads)
os.fsync = lambda _: next(calls) == 3 and end()
minitx.cli.main()
"""


def weights(name):
    return Path(name, "model.safetensors").read_bytes()


def logged(name, *columns):
    with Path(name, "training-log.csv").open(encoding="utf-8") as file:
        return [[float(row[column]) for column in columns] for row in csv.DictReader(file)]


def assert_resumes_to_the_unbroken_run(command, train=TRAIN):
    result = command(*train, "a", "--resume")
    assert result.status == 0 and "Resuming" in result.err
    assert "nothing to resume" in command(*train, "a", "--resume").status
    assert command(*train, "b").out == result.out
    assert weights("a") == weights("b")
    assert logged("a", "step", "loss", "rate") == logged("b", "step", "loss", "rate")
    assert {p.name for p in Path("a").iterdir()} == {p.name for p in Path("b").iterdir()}


@pytest.fixture
def begun(command, monkeypatch):
    monkeypatch.setattr("minitx.training.run._CHECKPOINT_SECONDS", 0)
    run = Run.start(TranslationTask(phrasebook.pairs("train")), Path("a"), {"steps": 6})
    list(itertools.islice(run.train(), 2))


@pytest.fixture(params=[TRAIN, PRETRAIN], ids=lambda words: words[0])
def train(request, text_file):
    return request.param


def test_progress_a_log_and_a_plot(command, train):
    result = command(*train, "a")
    assert all(word in result.err for word in ("loss", "rate", "tokens/s", "left"))
    assert logged("a", "step") == [[n] for n in range(1, 7)]
    assert Path("a/training-loss.png").read_bytes().startswith(b"\x89PNG")
    assert not Path("a", CHECKPOINT).exists()


@pytest.mark.slow
@pytest.mark.parametrize("end", ["interrupted", "killed"])
def test_a_run_killed_in_the_middle_of_a_checkpoint_resumes(command, train, end):
    dying = [sys.executable, "-c", DYING, end, str(torch.get_num_threads())]
    done = subprocess.run([*dying, *train, "a"], capture_output=True)
    killed = 15 if sys.platform == "win32" else -9
    assert done.returncode == {"interrupted": 130, "killed": killed}[end]
    assert b"Traceback" not in done.stderr
    assert "add --resume" in command(*train, "a").status
    assert_resumes_to_the_unbroken_run(command, train)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, which is always full")
@pytest.mark.parametrize("name", [CHECKPOINT, "training-loss.png", *storage.FILES])
def test_a_full_disk_loses_nothing(command, begun, name):
    Path("a", f"{name}.partial").symlink_to("/dev/full")
    assert "No space left on device. Add --resume" in command(*TRAIN, "a", "--resume").status
    assert_resumes_to_the_unbroken_run(command)


def test_resuming_refuses_other_settings_other_data_and_another_model(command, begun):
    assert "with --rate 0.003" in command(*TRAIN, "a", "--resume", "--rate", "1").status
    Path("x.tsv").write_text("a\tb\n")
    assert "other data" in command("train", "--data", "x.tsv", "--out", "a", "--resume").status
    Path("a/model.safetensors").write_text("mine")
    assert "already holds" in command(*TRAIN, "a", "--resume").status
    assert weights("a") == b"mine"


def test_a_run_is_resumed_only_by_the_command_that_began_it(command, begun, text_file):
    assert "began with `minitx train`" in command(*PRETRAIN, "a", "--resume").status


@pytest.mark.parametrize("resume", [[], ["--resume"]])
def test_a_second_run_in_a_folder_is_refused_until_the_first_has_died(command, begun, resume):
    hold = "import sys, filelock\nwith filelock.FileLock('a/.lock'): print(flush=True), input()"
    before = Path("a", CHECKPOINT).read_bytes()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], **pipes) as first:
        first.stdout.readline()
        assert "another run is writing to a" in command(*TRAIN, "a", *resume).status
        with pytest.raises(InputError, match="another run"):
            Translator.load_phrasebook().save("a")
        first.kill()
    assert Path("a", CHECKPOINT).read_bytes() == before
    assert_resumes_to_the_unbroken_run(command)


def test_a_run_holds_its_folder_from_the_first_step_to_the_last(command, monkeypatch):
    def try_to_lock(*_):
        with pytest.raises(filelock.Timeout):
            filelock.FileLock("a/.lock", blocking=False).acquire()
        tries.append(True)

    tries = []
    monkeypatch.setattr("minitx.training.log.append_log", try_to_lock)
    assert command(*TRAIN, "a").status == 0
    assert len(tries) == 6 and not Path("a/.lock").exists()
    assert command("train", "--data", "nothing", "--out", "b").status
    assert not Path("b").exists()


@pytest.mark.parametrize("place", [0.001, 0.5, 0.999])
def test_a_checkpoint_with_one_wrong_byte_is_named(command, begun, place):
    content = bytearray(Path("a", CHECKPOINT).read_bytes())
    content[int(place * len(content))] ^= 1
    Path("a", CHECKPOINT).write_bytes(content)
    assert f"{CHECKPOINT} is damaged" in command(*TRAIN, "a", "--resume").status


def test_a_run_that_diverges_at_once_says_so_and_leaves_the_folder_free(command, train):
    assert "a lower learning rate" in command(*train, "a", "--rate", "1e30").status
    assert command(*train, "a").status == 0


@pytest.mark.slow
def test_two_processes_train_the_model_that_one_does(command, train, monkeypatch):
    monkeypatch.setenv("MINITX_DEVICE", "cpu")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", "minitx"]
    interfaces = psutil.net_if_addrs().items()
    loopback = next(name for name, has in interfaces if any(a.address == "127.0.0.1" for a in has))
    done = subprocess.run(
        [*torchrun, *train, "a", "--accumulate", "2", "--precision", "fp32"],
        env=os.environ | {"GLOO_SOCKET_IFNAME": loopback},
        capture_output=True,
    )
    assert (done.returncode, done.stderr.count(b"Wrote a")) == (0, 1), done.stderr
    alone = command(*train, "b", "--accumulate", "4", "--precision", "fp32")
    assert done.stdout.count(b"\n") == alone.out.count("\n")
    two, one = (torch.tensor(logged(name, "loss", "tokens")) for name in "ab")
    torch.testing.assert_close(two, one, atol=3e-4, rtol=0)
    two, one = (load_file(f"{name}/model.safetensors") for name in "ab")
    # A key's bias changes no output, so its gradient is pure rounding, which Adam magnifies.
    assert all((two[n] - one[n]).abs().mean() < 1e-5 for n in one if not n.endswith("key.bias"))


@pytest.mark.slow
def test_chinese_trains_translates_and_is_scored_by_character(command):
    pairs = {"i want a beer": "我想要一杯啤酒。", "where is the station?": "车站在哪里？"}
    rows = ["English,中文", *map(",".join, pairs.items()), f"{'a ' * 300},长"]
    Path("zh.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    result = command("train", "--data", "zh.csv", "--steps", "60", "--out", "a")
    assert "English into 中文" in result.err and "over 256 tokens: 1." in result.err
    assert Translator.load("a").translate(list(pairs)) == list(pairs.values())
    Path("held-out.csv").write_text("\n".join(rows[:3]), encoding="utf-8")
    assert "100.0" in command("evaluate", "--model", "a", "held-out.csv").out
    scores = score(["我想要一杯咖啡。"], ["我想要一杯啤酒。"])
    assert scores.bleu == pytest.approx(100 * (6 / 8 * 4 / 7 * 3 / 6 * 2 / 5) ** 0.25)


def test_a_small_chinese_corpus_teaches_new_combinations_of_its_words(command):
    words = [
        "我:I 你:You 我们:We 他们:They 老师们:Teachers",
        "喜欢:like 想要:want 需要:need 买:buy 卖:sell 有:have 看见:see 讨厌:hate",
        "茶:tea 咖啡:coffee 水:water 米饭:rice 面包:bread 苹果:apples 书:books "
        "牛奶:milk 鱼:fish 肉:meat",
    ]
    clauses = itertools.product(*([w.split(":") for w in kind.split()] for kind in words))
    pairs = [("".join(z for z, _ in c) + "。", " ".join(e for _, e in c) + ".") for c in clauses]
    random.Random(0).shuffle(pairs)
    Path("zh.csv").write_text("\n".join(map(",".join, pairs[30:])), encoding="utf-8")
    command("train", "--data", "zh.csv", "--steps", "300", "--out", "a")
    translations = Translator.load("a").translate([chinese for chinese, _ in pairs[:30]])
    assert sum(t == english for t, (_, english) in zip(translations, pairs, strict=False)) >= 28


def test_a_large_alphabet_leaves_room_for_merges():
    texts = [chr(0x4E00 + n) for n in range(7000)]
    assert recipes.choose_vocab_size(texts, {"steps": 1}) > 7000 + 3000


def test_a_longer_run_gets_a_larger_model_and_a_smaller_corpus_more_dropout():
    def config(pairs, **overrides):
        return recipes.choose_recipe(pairs, [([4], [4] * 15)] * pairs, 100, overrides).config

    short, long, small = (
        config(30_000, steps=500),
        config(30_000, steps=9000),
        config(5000, steps=500),
    )
    assert short.n_encoder_layers < long.n_encoder_layers
    assert short.dropout < min(long.dropout, small.dropout)
    assert config(30_000, minutes=1e4).d_model < config(1_000_000, minutes=1e4).d_model
