"""The phrasebook's nouns, and the articles and endings that agree with them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Pair = tuple[str, str]


@dataclass(frozen=True)
class Nouns:
    """Nouns as "article noun translation", and the adjectives that make sense with them."""

    nouns: str
    adjectives: str


DRINKS = Nouns(
    "das bier beer, der kaffee coffee, der tee tea, die cola coke, der saft juice, "
    "die limonade lemonade, der kakao cocoa",
    "groß large, klein small, kalt cold",
)
FOOD = Nouns(
    "die suppe soup, der salat salad, die pizza pizza, das sandwich sandwich, der apfel apple, "
    "die wurst sausage, das ei egg, der kuchen cake, die brezel pretzel",
    "groß large, klein small, frisch fresh",
)
BELONGINGS = Nouns(
    "der koffer suitcase, die tasche bag, der schirm umbrella, das hemd shirt, die jacke jacket, "
    "der hut hat, das buch book, die kamera camera, der rucksack backpack, das handtuch towel",
    "neu new, alt old, rot red, blau blue, schwarz black",
)
PLACES = Nouns(
    "der bahnhof station, das hotel hotel, die bank bank, das museum museum, die kirche church, "
    "der flughafen airport, die apotheke pharmacy, das restaurant restaurant, der park park, "
    "das kino cinema, der supermarkt supermarket, die bibliothek library",
    "neu new, alt old, groß large, klein small",
)
VEHICLES = Nouns(
    "der zug train, der bus bus, das schiff ship", "erst first, letzt last, nächst next"
)
OPENINGS = Nouns(
    "das fenster window, die tür door, der schrank cupboard", "groß large, klein small"
)
DEVICES = Nouns("das licht light, die lampe lamp, das radio radio", "groß large, klein small")

# The endings of (determiner, adjective) for each gender: after "der", and after "ein" or "mein".
_AFTER_DER = {
    "nominative": {"der": ("er", "e"), "die": ("ie", "e"), "das": ("as", "e")},
    "accusative": {"der": ("en", "en"), "die": ("ie", "e"), "das": ("as", "e")},
    "dative": {"der": ("em", "en"), "die": ("er", "en"), "das": ("em", "en")},
}
_AFTER_EIN = {
    "nominative": {"der": ("", "er"), "die": ("e", "e"), "das": ("", "es")},
    "accusative": {"der": ("en", "en"), "die": ("e", "e"), "das": ("", "es")},
}
_STEMS = {"the": "d", "a": "ein", "my": "mein"}


def noun_phrases(
    group: Nouns,
    determiner: Literal["the", "a", "my"],
    case: Literal["nominative", "accusative", "dative"],
) -> Iterator[Pair]:
    """Each noun, bare and with each adjective, tagged as the grammar's sentences are."""
    endings = (_AFTER_DER if determiner == "the" else _AFTER_EIN)[case]
    for gender, noun, translation in (entry.split() for entry in group.nouns.split(", ")):
        determiner_ending, ending = endings[gender]
        adjectives = [entry.split() for entry in group.adjectives.split(", ")]
        for de, en in [("", ""), *((f"{a}{ending}/adj ", f"{b}/adj ") for a, b in adjectives)]:
            english = f"{en}{translation}/noun"
            article = "an" if determiner == "a" and english[0] in "aeiou" else determiner
            yield (
                f"{_STEMS[determiner]}{determiner_ending}/det {de}{noun}/noun",
                f"{article}/det {english}",
            )
