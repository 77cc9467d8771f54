"""`minitx train --teacher`, the shipped student, and its export with a shortlist."""

import pytest
import torch

import minitx
from minitx import Config, Translator, training, variants
from minitx.data import phrasebook
from minitx.training.run import Run
from minitx.translator.student import StudentTask, spliced

PAIRS = phrasebook.pairs("train")[:150]


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.tsv").write_text("".join(f"{de}\t{en}\n" for de, en in PAIRS), encoding="utf-8")
    return "t.tsv"


@pytest.mark.slow
def test_a_student_has_one_decoder_layer_and_says_what_its_teacher_says(command, table):
    options = "--steps", "80", "--precision", "fp32", "--out", "s"
    assert not command("train", "--data", table, "--teacher", "phrasebook", *options).status
    student = Translator.load("s")
    assert student.model.config.n_decoder_layers == len(student.model.decoder.layers) == 1
    assert student.engine_in_use == "fast"
    german, english = zip(*PAIRS, strict=True)
    assert training.score(student.translate(german), english).bleu > 90

    export = "export --model s --format CTranslate2 --int8 --shortlist phrasebook --out fast"
    assert "Wrote fast" in command(*export.split()).err
    assert (
        command("translate", "--model", "fast", stdin=german[0].encode()).out == f"{english[0]}\n"
    )
    assert (
        "can only be run"
        in command("train", "--data", table, "--teacher", "fast", "--out", "x").status
    )
    assert "needs the format" in command("export", "--shortlist", table, "--out", "y").status


def test_a_student_learns_only_from_its_teachers_translations(phrasebook_translator):
    sources = ["wo ist der bahnhof", "hier ist das hotel"]
    task = StudentTask([(text, "no") for text in sources], phrasebook_translator)
    setup = task.start({"steps": 1})
    found = dict(map(setup.tokenizer.decode, example) for example in setup.examples)
    assert set(found) == {*sources, "wo ist das hotel", "hier ist der bahnhof"}
    assert list(found.values()) == phrasebook_translator.translate(list(found))


def test_a_stopped_student_of_other_parts_ends_as_an_unbroken_one(phrasebook_translator, tmp_path):
    tokenizer = phrasebook_translator.tokenizer
    model = minitx.Transformer(Config(len(tokenizer), 8, 2, 1, 2, 8, 0.3)).eval()
    model.decoder.layers[1].feed_forward = variants.SwiGLU(8, 8)
    task, plan = (
        StudentTask(PAIRS[:8], Translator(model, tokenizer)),
        {"steps": 3, "precision": "fp32"},
    )
    list(Run.start(task, tmp_path / "whole", plan).train())
    next(Run.start(task, tmp_path / "stopped", plan).train())
    list(Run.resume(task, tmp_path / "stopped").train())
    whole, resumed = (Translator.load(tmp_path / name).model for name in ("whole", "stopped"))
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)
    assert isinstance(whole.decoder.layers[0].feed_forward, variants.SwiGLU)
    assert len(model.decoder.layers) == 2


def test_the_name_student_is_the_shipped_one_unless_a_folder_has_it(command, phrasebook_translator):
    assert "dog" in command("translate", "--model", "student", stdin=b"Ein Hund rennt.").out
    phrasebook_translator.save("student")
    assert Translator.load("student").model.config == phrasebook_translator.model.config
    assert "no model folder" in command("translate", "--model", "runs/student").status


@pytest.mark.slow
def test_the_shipped_student_is_about_a_point_behind_its_teacher(translator, captions):
    german, english = zip(*captions, strict=True)
    models = translator, Translator.load("student")
    teacher, student = (training.score(m.translate(german), english).bleu for m in models)
    assert student > teacher - 1.2


def test_a_spliced_source_is_new_and_joins_two_at_a_word_that_they_share():
    sentences = ["a dog in snow", "two men in a boat", "nothing shared"]
    assert sorted(spliced(sentences, 50)) == ["a dog in a boat", "two men in snow"]
    assert len(spliced(sentences, 1)) <= 1
    assert spliced(["我喜欢茶。", "我喜欢你。"], 4) == spliced(sentences, -3) == []
