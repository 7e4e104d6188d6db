import numpy as np
import pytest
from scipy import sparse

from gspfolder.learning.claims import claim
from gspfolder.learning.teaching import STAY, UNKNOWN, Teaching

USUAL, ODD = [1.0, 0.0], [0.8, 0.6]


@pytest.mark.parametrize(("fourth", "odd_one"), [(UNKNOWN, 1), (STAY, UNKNOWN), (2, UNKNOWN)])
def test_a_folder_does_not_claim_mail_like_what_was_taken_out_of_it(fourth, odd_one):
    """Three messages vouch for folder 1, the fourth may have been moved away, and the last two are new."""
    labels = np.array([1, 1, 1, fourth, UNKNOWN, UNKNOWN])
    corrected = (np.arange(6) == 3) & (fourth != UNKNOWN)
    teaching = Teaching(
        vectors=sparse.csr_matrix([USUAL, USUAL, USUAL, ODD, USUAL, ODD]),
        labels=labels,
        boosts=np.ones(6),
        days=np.arange(6.0),
        corrected=corrected,
        fingerprints=np.arange(1, 7),
        sources=np.where(corrected, 1, UNKNOWN),
        redirected=np.zeros(6, bool),
        remembered=frozenset(),
    )
    claimed, _ = claim([np.array([0, 1, 2, 4, 5])], teaching, labels == UNKNOWN)
    assert claimed[-2:].tolist() == [1, odd_one]
