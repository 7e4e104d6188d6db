"""A short run of the campaign. benchmarks/faults.py makes the long one."""

import pytest

from tests.faults.campaign import Trial


@pytest.mark.parametrize("seed", range(12))
def test_random_faults_do_no_harm(staging, seed):
    assert Trial(seed).run(staging).harm == {}
