import numpy as np
import pytest

from curricle.networks.channels import UNCLAIMED, assign_columns


@pytest.mark.parametrize(
    ("channels", "wanted", "after", "columns"),
    [
        ((), ("0", "1"), ("0", "1"), [0, 1]),
        (("0", "1"), ("go",), ("0", "1", "go"), [2]),
        (("go", "cos"), ("0", "1"), ("go", "cos", "0", "1"), [2, 3]),
        (("go",), ("go", "0"), ("go", "0"), [0, 1]),
        ((), ("go", "0", "1"), ("0", "1", "go"), [2, 0, 1]),
        ((UNCLAIMED,) * 3, ("go", "0"), ("0", "go", UNCLAIMED), [1, 0]),
        (("go", UNCLAIMED), ("0", "1"), ("go", "0", "1"), [1, 2]),
    ],
)
def test_a_channel_finds_claims_or_adds_its_column(channels, wanted, after, columns):
    assert assign_columns(channels, wanted) == (after, columns)


def test_a_channel_keeps_a_column_of_its_own_through_any_curriculum():
    rng = np.random.default_rng(0)
    for _ in range(200):
        channels, homes = (UNCLAIMED,) * rng.integers(4), {}
        for _ in range(4):
            wanted = rng.permutation(["0", "1", "2", "go", "cos"])[: rng.integers(1, 5)].tolist()
            channels, columns = assign_columns(channels, wanted)
            assert [
                homes.setdefault(*pair) for pair in zip(wanted, columns, strict=True)
            ] == columns
        assert len(set(homes.values())) == len(homes)
