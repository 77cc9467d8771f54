import pytest

from minitx.data import phrasebook

SPLITS = [phrasebook.phrases(split) for split in ("train", "validation", "test")]
BY_GERMAN = {phrase.german: phrase for split in SPLITS for phrase in split}


def test_there_are_thousands_of_phrases_and_none_is_in_two_splits():
    assert len(BY_GERMAN) == sum(map(len, SPLITS)) > 4000


def test_held_out_phrases_use_only_words_from_training():
    train, *held_out = ({w for p in s for w in p.german.strip("?").split()} for s in SPLITS)
    assert all(words <= train for words in held_out)


@pytest.mark.parametrize(
    ("german", "english"),
    [
        ("ich möchte ein bier", "i want a beer"),
        ("ich möchte einen kalten kaffee", "i want a cold coffee"),
        ("wie komme ich zur alten kirche?", "how do i get to the old church?"),
        ("der zug kommt morgen in köln an", "the train arrives in cologne tomorrow"),
        ("ich brauche ein altes buch", "i need an old book"),
    ],
)
def test_articles_and_endings_agree(german, english):
    assert BY_GERMAN[german].english == english


def test_both_halves_of_a_separable_verb_align_with_one_english_word():
    phrase = BY_GERMAN["bitte machen sie das fenster zu"]
    assert phrase.alignment == ((0, 0), (1, 1), (3, 2), (4, 3), (5, 1))
