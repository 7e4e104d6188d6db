"""How well a sorting agrees with the owner's folders."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from sklearn.metrics import adjusted_rand_score, pair_confusion_matrix


@dataclass(frozen=True, slots=True)
class Agreement:
    """Over all pairs of messages: the paper's equation 2, and the adjusted Rand index."""

    precision: float
    recall: float
    f1: float
    ari: float


@dataclass(frozen=True, slots=True)
class Purity:
    coverage: float  # the share of mail filed
    purity: float  # the share of filed mail that belongs to its folder's majority
    folders: int


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def agreement(truth: Sequence[Hashable], clusters: Sequence[Hashable]) -> Agreement:
    (_, wrongly_joined), (wrongly_parted, both) = pair_confusion_matrix(truth, clusters).tolist()
    found, true = both + wrongly_joined, both + wrongly_parted
    ari = float(adjusted_rand_score(truth, clusters))
    return Agreement(share(both, found), share(both, true), share(2 * both, found + true), ari)


def purity(truth: Sequence[Hashable], folders: Sequence[Hashable | None]) -> Purity:
    """Scores a sorting in which None stands for mail left unfiled."""
    cells = Counter(pair for pair in zip(folders, truth, strict=True) if pair[0] is not None)
    majority = {folder: size for (folder, _), size in reversed(cells.most_common())}  # the largest wins
    filed = cells.total()
    return Purity(share(filed, len(truth)), share(sum(majority.values()), filed), len(majority))
