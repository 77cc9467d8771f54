"""The phrasebook's sentences. Words with the same tag after "/" translate each other."""

import itertools
from collections.abc import Iterable, Iterator

from minitx.data.phrasebook import words
from minitx.data.phrasebook.words import Pair, noun_phrases

Sentence = tuple[str, str, str]  # intent, German, English

_WANT = [("ich/s möchte/w", "i/s want/w"), ("wir/s möchten/w", "we/s want/w")]
_WHEN = [
    ("", ""),
    ("heute/t", "today/t"),
    ("morgen/t", "tomorrow/t"),
    ("am/o montag/t", "on/o monday/t"),
    ("am/o freitag/t", "on/o friday/t"),
]
_CITIES = [
    ("hamburg/c", "hamburg/c"),
    ("köln/c", "cologne/c"),
    ("wien/c", "vienna/c"),
    ("basel/c", "basel/c"),
    ("prag/c", "prague/c"),
]
_WHERE = [
    ("", ""),
    ("im/in zug/p", "on/in the/in train/p"),
    ("im/in hotel/p", "in/in the/in hotel/p"),
    ("in/in der/d kirche/p", "in/in the/d church/p"),
]


def tagged_sentences() -> Iterator[Sentence]:
    """Every sentence that the grammar allows."""
    for part in (_orders, _shopping, _directions, _timetable, _problems, _requests):
        yield from part()


def _fill(intent: str, german: str, english: str, *slots: Iterable[Pair]) -> Iterator[Sentence]:
    for choice in itertools.product(*slots):
        de, en = zip(*choice, strict=True)
        yield intent, german.format(*de), english.format(*en)


def _orders() -> Iterator[Sentence]:
    for group, verb in [(words.DRINKS, ("trinken", "drink")), (words.FOOD, ("essen", "eat"))]:
        things = list(noun_phrases(group, "a", "accusative"))
        verbs = [verb, ("bestellen", "order")]
        yield from _fill("order", "{0} {1}", "{0} {1}", _WANT, things)
        yield from _fill(
            "order", "{0} {3} {1} {2}/v", "{0} to {2}/v {1} {3}", _WANT, things, verbs, _WHEN[:3]
        )
        yield from _fill("order", "kann/m ich/s {0} haben/v?", "can/m i/s have/v {0}?", things)


def _shopping() -> Iterator[Sentence]:
    things = list(noun_phrases(words.BELONGINGS, "a", "accusative"))
    yield from _fill(
        "buy", "{0} {2} {1} kaufen/v", "{0} to buy/v {1} {2}", _WANT, things, _WHEN[:3]
    )
    yield from _fill("buy", "ich/s brauche/v {0}", "i/s need/v {0}", things)
    yield from _fill("buy", "haben/v sie/s {0}?", "do you/s have/v {0}?", things)
    for group in (words.DRINKS, words.FOOD, words.BELONGINGS):
        for determiner in ("the", "a"):
            priced = noun_phrases(group, determiner, "nominative")
            yield from _fill("price", "was/q kostet/v {0}?", "what/q does {0} cost/v?", priced)


def _directions() -> Iterator[Sentence]:
    places = list(noun_phrases(words.PLACES, "the", "nominative"))
    yield from _fill("directions", "wo/q ist/v {0}?", "where/q is/v {0}?", places)
    sought = list(noun_phrases(words.PLACES, "the", "accusative"))
    yield from _fill("directions", "ich/s suche/v {0}", "i/s am looking/v for/v {0}", sought)
    yield from _fill(
        "directions",
        "können/m sie/s {1} {0} zeigen/v?",
        "can/m you/s show/v {1} {0}?",
        sought,
        [("mir/i", "me/i"), ("uns/i", "us/i")],
    )
    # "zu dem" and "zu der" contract, so one German word stands for two English ones.
    goals = [
        (de.replace("dem/", "zum/").replace("der/", "zur/"), f"to/det {en}")
        for de, en in noun_phrases(words.PLACES, "the", "dative")
    ]
    yield from _fill("directions", "wie/q komme/v ich/s {0}?", "how/q do i/s get/v {0}?", goals)


def _timetable() -> Iterator[Sentence]:
    vehicles = list(noun_phrases(words.VEHICLES, "the", "nominative"))
    for german, english in [
        ("{0} kommt/v {2} in/in {1} an/v", "{0} arrives/v in/in {1} {2}"),
        ("{0} fährt/v {2} nach/in {1} ab/v", "{0} leaves/v for/in {1} {2}"),
        ("wann/q kommt/v {0} {2} in/in {1} an/v?", "when/q does {0} arrive/v in/in {1} {2}?"),
    ]:
        yield from _fill("timetable", german, english, vehicles, _CITIES, _WHEN)
    yield from _fill(
        "travel",
        "{0} {3} mit/by {1} nach/in {2} fahren/v",
        "{0} to go/v to/in {2} on/by {1} {3}",
        _WANT,
        noun_phrases(words.VEHICLES, "the", "dative"),
        _CITIES,
        _WHEN[:3],
    )


def _problems() -> Iterator[Sentence]:
    things = list(noun_phrases(words.BELONGINGS, "my", "accusative"))
    verbs = [("verloren", "lost"), ("gefunden", "found"), ("gelassen", "left")]
    # "gelassen" needs a place.
    for chosen, places in [(verbs[:2], _WHERE), (verbs[2:], _WHERE[1:])]:
        german, english = "ich/s habe/h {0} {2} {1}/v", "i/s have/h {1}/v {0} {2}"
        yield from _fill("belongings", german, english, things, chosen, places)
    yield from _fill(
        "belongings", "ich/s kann/m {0} nicht/m finden/v", "i/s cannot/m find/v {0}", things
    )
    mine = noun_phrases(words.BELONGINGS, "my", "nominative")
    yield from _fill("belongings", "wo/q ist/v {0}?", "where/q is/v {0}?", mine)


def _requests() -> Iterator[Sentence]:
    # Only the last word says whether to open or to close.
    for group, verbs in [
        (words.OPENINGS, [("auf", "open"), ("zu", "close")]),
        (words.DEVICES, [("an", "turn/v on"), ("aus", "turn/v off")]),
    ]:
        things = list(noun_phrases(group, "the", "accusative"))
        for german, english in [
            ("bitte/b machen/v sie {0} {1}/v", "please/b {1}/v {0}"),
            ("ich/s mache/v {0} {1}/v", "i/s {1}/v {0}"),
            ("können/m sie/s {0} {1}machen/v?", "can/m you/s {1}/v {0}?"),
            ("darf/m ich/s {0} {1}machen/v?", "may/m i/s {1}/v {0}?"),
        ]:
            yield from _fill("room", german, english, things, verbs)
