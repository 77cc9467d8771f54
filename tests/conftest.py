import pytest
import torch

import minitx


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def translator():
    return minitx.Translator.load()


@pytest.fixture(scope="session")
def phrasebook_translator():
    return minitx.Translator.load_phrasebook()
