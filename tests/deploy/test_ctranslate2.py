"""Exports for CTranslate2, and the vocabulary shortlist."""

import ctranslate2
import pytest
import torch

import minitx
from minitx import EOS, Config, InputError, Translator, data, deploy, variants
from minitx.data import phrasebook

GERMAN = [text for text, _ in phrasebook.pairs("validation")[:60]]


def exported(translator, folder, precision="fp32", **more):
    deploy.export(translator, folder, precision, format="ctranslate2", **more)
    return Translator.load(folder)


@pytest.mark.parametrize("precision", ["fp32", "fp16", "int8"])
def test_it_translates_as_torch_does(phrasebook_translator, tmp_path, precision):
    engine = exported(phrasebook_translator, tmp_path / "翻译 1", precision)
    assert engine.engine_in_use == "ctranslate2" and engine._caveat == phrasebook_translator._caveat
    for beam_size in (1, 4):
        wanted = phrasebook_translator.translate([*GERMAN, " "], beam_size)
        same = sum(map(str.__eq__, engine.translate([*GERMAN, " "], beam_size), wanted))
        assert same >= len(wanted) - 2 * (precision == "int8")


@pytest.mark.parametrize("norm", ["pre", "post"])
def test_a_random_model_gets_the_same_scores_from_ctranslate2_itself(
    phrasebook_translator, tmp_path, norm
):
    tokenizer = phrasebook_translator.tokenizer
    model = minitx.Transformer(Config(len(tokenizer), 24, 3, 2, 1, 20, norm=norm)).eval()
    exported(translator := Translator(model, tokenizer), tmp_path / "m")
    source, target, labels = translator.batch(GERMAN[:1], ["where is the station"])
    wanted = model(source, target).log_softmax(-1).gather(-1, labels[..., None]).flatten()
    given = [[tokenizer.tokens(ids)] for ids in (source[0], target[0, 1:])]
    (scored,) = ctranslate2.Translator(str(tmp_path / "m")).score_batch(*given)
    torch.testing.assert_close(torch.tensor(scored.log_probs), wanted.detach(), atol=1e-4, rtol=0)


def test_the_longest_sentence_is_not_cut_and_its_neighbour_keeps_its_limit(
    phrasebook_translator, tmp_path
):
    tokenizer = phrasebook_translator.tokenizer
    model = minitx.Transformer(Config(len(tokenizer), 8, 1, 1, 1, 8)).eval()
    model.embedding.weight.data[:4] = 0  # so it never ends
    engine = exported(Translator(model, tokenizer), tmp_path / "m")
    source = data.batching.pad([[5] * 1001 + [EOS], [6, EOS]])
    assert [len(ids) for ids in engine._search(source, 1, 0.6)] == [2014, 14]


def test_model_1_finds_the_translation_that_plain_counting_would_miss():
    # 9 is in every target, as "the" is, and belongs to 4. 5 means 10, and 6 means 11.
    examples = [([4, 5], [9, 10]), ([4, 6], [9, 11]), ([4, 7], [9, 12])] * 2
    shortlist = deploy.learn_shortlist(examples, frequent=1, each=1)
    assert shortlist == ([EOS, 9], {4: [9], 5: [10], 6: [11], 7: [12]})
    assert shortlist.allowed([6, 8]) == [EOS, 6, 8, 9, 11]
    with pytest.raises(InputError, match="needs pairs"):
        deploy.learn_shortlist([([], [5])])


def test_a_shortlist_limits_the_tokens_and_a_learned_one_costs_little(
    phrasebook_translator, tmp_path
):
    tokenizer = phrasebook_translator.tokenizer
    learned = deploy.learn_shortlist(
        data.encode_pairs(tokenizer, phrasebook.pairs("train")), 10, 10
    )
    assert len(learned.allowed(tokenizer.encode(GERMAN[0]))) < len(tokenizer) / 3
    engine = exported(phrasebook_translator, tmp_path / "a", shortlist=learned)
    alone = [engine.translate([text], 1)[0] for text in GERMAN]
    assert sum(map(str.__eq__, alone, phrasebook_translator.translate(GERMAN, 1))) >= 57

    only = deploy.Shortlist([EOS, *tokenizer.encode("please")], {})
    (ids,) = exported(phrasebook_translator, tmp_path / "b", shortlist=only)._search(
        source := phrasebook_translator.batch(GERMAN[:1]).source, 1, 0.6
    )
    assert set(ids) <= set(only.allowed(source[0].tolist()))


def test_what_it_cannot_do_is_refused(phrasebook_translator, tmp_path):
    tokenizer = phrasebook_translator.tokenizer
    model = minitx.Transformer(Config(len(tokenizer), 8, 1, 1, 1, 8))
    model.positions = variants.NoPositions()
    with pytest.raises(InputError, match="Export this model to ONNX. positions is a NoPositions"):
        exported(Translator(model, tokenizer), tmp_path / "a")
    with pytest.raises(InputError, match="needs the format ctranslate2"):
        deploy.export(phrasebook_translator, tmp_path / "a", shortlist=deploy.Shortlist([EOS], {}))
    with pytest.raises(InputError, match="ids that this tokenizer lacks"):
        exported(phrasebook_translator, tmp_path / "a", shortlist=deploy.Shortlist([10**6], {}))
    assert not (tmp_path / "a").exists()

    engine = exported(phrasebook_translator, tmp_path / "b")
    with pytest.raises(InputError, match="can only be run"):
        engine.save(tmp_path / "c")
    with pytest.raises(InputError, match="only an ONNX folder"):
        Translator.load(tmp_path / "b", provider="cuda")
    (tmp_path / "b/model.bin").write_bytes(b"cut")
    with pytest.raises(InputError, match="model.bin is damaged"):
        Translator.load(tmp_path / "b")
