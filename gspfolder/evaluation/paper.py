"""GSP-PCL and its two baselines, as in "Adding Semantics to Email Clustering" (Li and others)."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from gspfolder.arrays import Ints, Rows, means
from gspfolder.learning.svm import Linear, best_two
from gspfolder.patterns.groups import Group, group, select
from gspfolder.patterns.mining import Sentence, mine
from gspfolder.settings import Settings

# The paper leaves these open. docs/quality.md has the measurements that settled them.
SP_NUM_SHARE = 0.75  # of k
LENGTH_FIRST = False
LONGEST_WINS = True
MIN_CLASS_PROB = 0.5
MAX_ITERATIONS = 10
SLOPE = 3.0  # of the logistic curve from an SVM's score to a posterior

OTHER = -1


def pseudo_classes(sentences: Sequence[Sentence], k: int, settings: Settings) -> Mapping[Group, list[int]]:
    """Sections 2.2 and 2.3: mine closed GSPs, group them, and select sp_num groups."""
    groups = group(mine(sentences, settings.min_sup), settings.min_conf)
    return select(groups, sentences, int(k * SP_NUM_SHARE), LENGTH_FIRST, LONGEST_WINS)


def gsp_pcl(words: Rows, classes: Sequence[list[int]], k: int, seed: int) -> Ints:
    """The five steps of section 2.4."""
    # 1. The mail that matches a selected GSP group is a pseudo class.
    labels = np.full(words.shape[0], OTHER)
    for label, rows in enumerate(classes):
        labels[rows] = label
    # 2. Only the other mail is classified.
    unmatched = np.flatnonzero(labels == OTHER)
    # 3. Train and classify until nothing changes.
    for _ in range(MAX_ITERATIONS if classes else 0):
        taught = labels != OTHER
        costs, columns = np.ones(taught.sum()), np.arange(words.shape[1])
        svm = Linear.train(words[taught], labels[taught], costs, range(len(classes)), columns=columns)
        best, score, _ = best_two(svm.scores(words[unmatched]))
        classified = np.where(expit(SLOPE * score) >= MIN_CLASS_PROB, best, OTHER)
        if np.array_equal(classified, labels[unmatched]):
            break
        labels[unmatched] = classified
    # 4. What no class took is the other mail.
    other = np.flatnonzero(labels == OTHER)
    # 5. K-means parts it into the remaining clusters.
    if len(other):
        labels[other] = len(classes) + k_means(words[other], (), min(k - len(classes), len(other)), seed)
    return labels


def k_means(words: Rows, classes: Sequence[list[int]], k: int, seed: int) -> Ints:
    """Starts from random messages, and from the means of any pseudo classes, which makes it GSP-means."""
    random = np.random.default_rng(seed).choice(words.shape[0], k - len(classes), replace=False)
    starts = sparse.vstack([means(words, [np.array(rows) for rows in classes]), words[random]]).toarray()
    # It warns if there are fewer distinct messages than k.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(KMeans(k, init=starts, n_init=1).fit_predict(words))
