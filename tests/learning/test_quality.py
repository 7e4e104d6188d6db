"""A floor under the sorting of noisy made-up mail, which a broken stage falls through."""

import random
from dataclasses import replace

import pytest

from gspfolder.evaluation.comparison import discovered
from gspfolder.evaluation.fixed_k import FixedK
from gspfolder.evaluation.scores import agreement, purity
from gspfolder.learning.local import sort
from gspfolder.settings import Method, Settings
from tests.learning.mailbox import WORDS, mail

PROJECTS = ["Tamarack", "Juniper", "Basalt", "Halcyon", "Marlin", "Obsidian"]
STAFF = [
    f"{given}.{family}@firm.example"
    for given in ("ann", "peter", "maria", "david", "laura")
    for family in ("lee", "novak", "costa", "meyer")
]


def project_mail(at, name):
    """Projects share staff and words. Most of each text, and many subjects, say nothing of the project."""
    dice, words = random.Random(name), WORDS.split()
    own, team = dice.sample(words, 10), [STAFF[(3 * at + n) % len(STAFF)] for n in range(4)]
    for message in mail("chat", 50, first_day=at):
        sender, recipient = dice.sample(team if dice.random() < 0.8 else STAFF, 2)
        subject = f"{name} {dice.choice(own)}" if dice.random() < 0.6 else " ".join(dice.sample(words, 2))
        text = " ".join([*dice.sample([name, *own], 4), *dice.sample(words, 8), message.text])
        yield replace(message, sender=sender, recipients=(recipient,), subject=subject, text=text)


@pytest.fixture(scope="module")
def noisy():
    folders = {name: list(project_mail(at, name)) for at, name in enumerate(PROJECTS)}
    folders |= {kind: mail(kind, 25) for kind in ("receipt", "advert", "statement")}
    return [m for some in folders.values() for m in some], [f for f, some in folders.items() for _ in some]


def test_with_k_the_default_is_good_and_beats_the_papers_methods(noisy):
    messages, truth = noisy
    fixed_k = FixedK(messages, len(set(truth)), Settings())
    f1 = {method: agreement(truth, fixed_k.labels(method, 0).tolist()).f1 for method in Method}
    assert f1.pop(Method.DEFAULT) >= max(0.8, *f1.values()), f1


def test_as_shipped_most_is_filed_with_its_like_and_strays_stay(noisy):
    messages, truth = noisy
    folders = sort(messages + mail("chat", 60, first_day=20), Settings())
    scores = purity(truth, discovered(folders[: len(truth)]))
    assert (scores.coverage >= 0.75, scores.purity >= 0.9) == (True, True), scores
    assert folders[len(truth) :].count(None) >= 33  # it varies from about 37 to 49 with the seed
