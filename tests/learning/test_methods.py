"""The building blocks against references, the paper's steps, and the trial on own folders."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from sklearn.metrics import mutual_info_score

from gspfolder import parameters
from gspfolder.evaluation import hierarchy, paper
from gspfolder.evaluation.backtest import Trial, outcomes
from gspfolder.evaluation.fixed_k import FixedK
from gspfolder.evaluation.scores import agreement
from gspfolder.learning.evidence import explain
from gspfolder.learning.linkage import average_link
from gspfolder.learning.predict import Predictor
from gspfolder.learning.svm import information_gain
from gspfolder.learning.train import train
from gspfolder.learning.types import Example, KnownFolder, LabelSource, Role
from gspfolder.mail.message import Message
from gspfolder.settings import Method, Settings
from tests.learning.mailbox import DAY, mail


def test_weighted_average_link_equals_scipy_on_repeated_points():
    points, weights = np.random.default_rng(0).normal(size=(30, 5)), np.arange(30) % 3 + 1
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    expected = linkage(np.repeat(points, weights, axis=0), "average", "cosine")[-29:, 2]
    assert [1 - merge[0] for merge in average_link(points @ points.T, weights)] == pytest.approx(expected)


def test_average_link_ends_when_rounding_makes_a_circle_of_nearest_neighbours():
    circle = np.ones((3, 3)) + 1e-7 * np.roll(np.eye(3), 1, axis=1)
    assert len(average_link(circle, np.ones(3))) == 2


def test_information_gain_is_mutual_information_up_to_a_constant():
    rng = np.random.default_rng(0)
    present, labels = rng.random((50, 8)) < 0.3, rng.integers(0, 4, 50)
    gain = information_gain(sparse.csr_matrix(present), labels) / 50
    expected = np.array([mutual_info_score(labels, column) for column in present.T])
    assert gain - gain[0] == pytest.approx(expected - expected[0])


def test_gsp_pcl_draws_in_like_mail_and_leaves_the_rest_to_k_means():
    words = sparse.csr_matrix(np.repeat(np.eye(4, dtype=np.float32), 10, axis=0))
    labels = paper.gsp_pcl(words, [list(range(5)), list(range(10, 15))], 4, seed=0)
    assert labels[:20].tolist() == [0] * 10 + [1] * 10
    assert sorted([set(labels[20:30]), set(labels[30:])], key=min) == [{2}, {3}]


def test_mail_beyond_the_sample_and_copies_join_their_clusters(monkeypatch):
    monkeypatch.setattr(parameters, "FIXED_K_SAMPLE", 40)
    kinds = ["backup", "welcome", "receipt"]
    messages = [message for kind in kinds for message in mail(kind, 30) * 2]
    labels = FixedK(messages, 3, Settings()).labels(Method.DEFAULT, 0)
    assert agreement(np.repeat(kinds, 60).tolist(), labels.tolist()).f1 == 1


def test_a_single_list_can_still_be_cut_into_k():
    assert len(set(FixedK(mail("list", 30), 5, Settings()).names(Method.DEFAULT, 0))) == 5


@pytest.mark.parametrize("by_node", [False, True])
def test_a_trial_scores_the_later_half(by_node):
    paths = {"receipt": ("Money", "Shop"), "statement": ("Money",), "backup": ("Work", "Ops", "Backups")}
    messages = [message for kind in paths for message in mail(kind, 40)] + mail("welcome", 1, first_day=99)
    folders = [path for path in paths.values() for _ in range(40)] + [("Never seen before",)]
    result = Trial.of(*outcomes(messages, folders, Settings(), by_node=by_node))
    assert (result.accuracy, result.precision) == (60 / 61, 1)
    assert result.coverage > 0.8


def test_a_trial_of_nothing():
    assert Trial.of(*outcomes([], [], Settings())) == Trial(0, 0, 0)
    assert Trial.of(*outcomes(mail("backup", 1), [("A",)], Settings())).accuracy == 0


def test_starved_nodes_are_pruned_and_features_roll_up(monkeypatch):
    monkeypatch.setattr(hierarchy, "FEATURES_PER_NODE", 1)
    paths = [("a", "x")] * 9 + [("a", "y")] * 9 + [("b",)] * 9 + [("b", "rare")]
    vectors = sparse.csr_matrix(np.array([[1, 0, 0]] * 9 + [[0, 1, 0]] * 9 + [[0, 0, 1]] * 10, np.float32))
    root = hierarchy.grow(vectors, paths)
    assert [(child.path, len(child.children)) for child in root.children] == [(("a",), 2), (("b",), 0)]
    assert set(root.children[0].columns) < set(root.columns)


odd_messages = st.builds(
    Message,
    subject=st.sampled_from(["", "Re:", "12", "Report 3 May", "Re: Report 3 May", "注文", "(date)"]),
    sender=st.sampled_from(["", "a@b", "x@y.example"]),
    date=st.sampled_from([None, -5 * DAY, 0, DAY, 2 * DAY, 3 * DAY, 250_000_000_000]),
    message_id=st.sampled_from(["", "<1>"]),
    references=st.sampled_from([(), ("<1>",)]),
    list_id=st.sampled_from(["", "", "."]),
    discussion=st.booleans(),
    text=st.sampled_from(["", "the of and to in the of", "quarterly figures attached"]),
)
odd_examples = st.tuples(
    odd_messages,
    st.sampled_from([None, None, 1, 2, 3]),
    st.sampled_from(LabelSource),
    st.sampled_from([None, None, 1]),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(odd_examples, max_size=30), st.integers(0, 2))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_mail_and_any_history_can_be_learned_from(drawn, room):
    examples = [
        Example(key, m, folder, folder and label_source, left)
        for key, (m, folder, label_source, left) in enumerate(drawn)
    ]
    known = [KnownFolder(id_, f"F{id_}", role) for id_, role in enumerate(Role, 1)]
    first = train(examples, known, room, Settings())
    assert sum(not folder.is_section for folder in first.folders) <= 3 + room
    known = [replace(k, memories=(f.memories[0],)) for k, f in zip(known, first.folders, strict=False)]
    second = train(examples[::4], known, 0, Settings(), streams=first.streams)
    predictor = Predictor.from_bytes(second.model, second.streams, Settings())
    messages, sections = [e.message for e in examples], {f.id for f in second.folders if f.is_section}
    predictions = predictor.predict(messages, [True] * len(messages))
    assert {prediction.folder for prediction in predictions} <= {None, 1, 2, *sections}
    assert all(prediction.reason for prediction in predictions if prediction.folder is None)
    for message in messages[:2]:
        clues = explain(predictor, message, None).clues
        assert len(set(clues)) == len(clues)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.lists(odd_messages, min_size=3, max_size=12, unique_by=lambda m: (m.subject, m.date)),
    st.integers(1, 3),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_mail_can_be_cut_into_k_by_every_method(messages, k):
    fixed_k = FixedK(messages, k, Settings())
    for method in Method:
        names = fixed_k.names(method, 0)
        assert len(names) == len(messages)
        assert all(names)
        assert len(set(names)) == k if method is Method.DEFAULT else len(set(names)) <= k
