"""What `minitx train --teacher` gives a `Run`: sequence-level distillation (Kim and Rush, 2016).

The student keeps the teacher's encoder, which runs once, and one layer of its decoder, which runs
for every token (Kasai et al., 2021).
"""

import copy
import hashlib
import json
import random
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from torch import nn

from minitx.errors import InputError
from minitx.fast.support import obstacle
from minitx.messages import tr
from minitx.nn.transformer import Transformer
from minitx.training import processes
from minitx.training.objective import Translation
from minitx.training.plan import Plan, best_precision
from minitx.training.run import Setup
from minitx.translator.run import Pairs, TranslationTask, encode_usable
from minitx.translator.translator import MAX_CHARACTERS, Translator

# Chosen on Multi30k's validation split.
_PLAN = {"batch_tokens": 1800, "peak_rate": 0.006, "weight_decay": 0.1, "optimizer": "muon"}
_SPLICED = 2  # new sources for each one of the corpus
_ENOUGH = 200_000  # sources


class StudentTask:
    """The `Task` of training a student with a one-layer decoder, on its teacher's translations."""

    command = "train --teacher"

    def __init__(self, pairs: Pairs, teacher: Translator) -> None:
        if not isinstance(teacher.model, Transformer):
            kind = type(teacher.model).__name__
            raise InputError(tr("the teacher must be a Transformer, not a {kind}", kind=kind))
        self._teacher = teacher
        sources = [source for source, _ in TranslationTask(pairs).pairs]
        new = spliced(sources, min(_SPLICED * len(sources), _ENOUGH - len(sources)))
        self._sources = [source for source in sources + new if len(source) <= MAX_CHARACTERS]
        self.n_sources = len(pairs) + len(new)  # with those that are left out

    def start(self, overrides: Mapping[str, Any]) -> Setup:
        fast = not obstacle(self._teacher.model, "loss")
        plan: dict[str, Any] = _PLAN | {"precision": best_precision(), "fast": fast}
        return self.resume(Plan(**plan | dict(overrides)), {})

    def resume(self, plan: Plan, notes: Mapping[str, str]) -> Setup:
        # A checkpoint holds the translations, which are slow to make and may round differently.
        translations = json.loads(notes["translations"]) if notes else self._translations()
        tokenizer = self._teacher.tokenizer
        examples = encode_usable(list(zip(self._sources, translations, strict=False)), tokenizer)
        data = hashlib.sha256(json.dumps([self._sources, tokenizer.to_json()]).encode()).hexdigest()
        notes = {"translations": json.dumps(translations), "data": data}
        return Setup(
            shallow_copy(self._teacher.model), tokenizer, examples, plan, Translation(), notes
        )

    def _translations(self) -> list[str]:
        return self._teacher.translate(self._sources, progress=processes.rank() == 0)


def spliced(sentences: list[str], count: int) -> list[str]:
    """Up to `count` new ones: the start of a sentence, and the rest of another from a shared word.

    A teacher can translate any text, and a student would learn a small corpus by heart.
    """
    rng, rows, places = random.Random(0), [text.split() for text in sentences], defaultdict(list)
    for row in rows:
        for place, word in enumerate(row[1:], 1):
            places[word].append((row, place))
    cuts = [cut for found in places.values() if len(found) > 1 for cut in found]
    new: dict[str, None] = {}  # a set that keeps its order
    for row, place in rng.choices(cuts, k=max(0, 2 * count)) if cuts else ():
        other, start = rng.choice(places[row[place]])
        new[" ".join(row[:place] + other[start:])] = None
    known = set(sentences)
    return [text for text in new if text not in known][: max(0, count)]


def shallow_copy(teacher: Transformer) -> Transformer:
    """A copy with only the last layer of the decoder, and no dropout."""
    student = copy.deepcopy(teacher)
    student.decoder.layers = nn.ModuleList([student.decoder.layers[-1]])
    for module in student.modules():
        if getattr(module, "config", None) == teacher.config:
            vars(module)["config"] = replace(teacher.config, n_decoder_layers=1, dropout=0.0)
        if isinstance(module, nn.Dropout) and module.p == teacher.config.dropout:
            module.p = 0.0
    return student
