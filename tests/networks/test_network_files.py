import json
import zipfile

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from curricle import InputError, Network
from curricle.networks import Cell, formats

RATE = {"cell": "leaky", "leak": 0.5, "activation": "tanh"}
J, B, C = (np.random.default_rng(0).normal(size=shape) for shape in ((4, 4), (4, 2), (1, 4)))


@pytest.fixture
def npz(tmp_path):
    def write(**arrays):
        np.savez(tmp_path / "a.npz", **arrays)
        return tmp_path / "a.npz"

    return write


@pytest.mark.parametrize("suffix", [".npz", ".safetensors", ".pt"])
def test_a_saved_network_comes_back_whole(cell, suffix, random_network, tmp_path):
    if suffix == ".pt":
        pytest.importorskip("torch")
    whole = Network(**vars(random_network(cell)) | {"lesioned": (1, 3)})
    bare = Network(cell, whole.w_rec, whole.w_in[:, :0], whole.bias, {}, "", ())
    for network in (whole, bare):
        network.save(path := tmp_path / f"a b{suffix}", overwrite=True)
        again = Network.from_file(path)
        assert (again.cell, again.fingerprint()) == (cell, network.fingerprint())


def test_numpy_alone_reads_an_export(random_network, tmp_path):
    network = random_network()
    network.save(tmp_path / "a.npz")
    saved = dict(np.load(tmp_path / "a.npz"))
    for name, array in network.weights()._asdict().items():
        np.testing.assert_array_equal(saved[name], array)
    assert (saved["cell"], saved["activation"], saved["leak"]) == ("leaky", "tanh", 0.9)


def test_saving_replaces_another_file_only_when_asked(random_network, tmp_path):
    first, second, path = random_network(seed=0), random_network(seed=1), tmp_path / "a.npz"
    first.save(path)
    first.save(path)
    with pytest.raises(InputError, match="exists already"):
        second.save(path)
    with pytest.raises(InputError, match="names no format"):
        second.save(tmp_path / "a.txt")
    assert Network.from_file(path).fingerprint() == first.fingerprint()
    assert list(tmp_path.iterdir()) == [path]


def test_an_option_may_repeat_an_export_but_not_contradict_it(random_network, tmp_path):
    random_network().save(path := tmp_path / "a.npz")
    assert Network.from_file(path, cell="Leaky", leak=0.9).cell.leak == 0.9
    with pytest.raises(InputError, match=r"its leak is 0\.9, not 0\.5"):
        Network.from_file(path, leak=0.5)


def test_a_users_cell_is_asked_for_and_never_imported_on_a_files_word(random_network, tmp_path):
    def linear(weights, state, inputs):
        return weights.w_rec @ state

    network = random_network(Cell.of(linear, 5, 1, 0.0))
    network.save(path := tmp_path / "a.npz")
    with pytest.raises(InputError, match="give `cell`"):
        Network.from_file(path)
    again = Network.from_file(path, cell=linear)
    assert again.cell == network.cell
    np.testing.assert_allclose(again.step()(np.ones(5)), network.w_rec.sum(axis=1), atol=1e-6)


def test_each_thing_that_a_file_does_not_say_is_asked_for(npz):
    path = npz(J=J, B=B.T, losses=np.ones(9))
    given = {}
    for question, answer in [
        ("`w_rec`", {"w_rec": "J"}),
        (r"'B' \(2, 4\), 'losses'.*`w_in`", {"w_in": "B"}),
        ("'losses'.*`ignore`", {"ignore": "loss*"}),
        ("`cell`.*`leak`.*`activation`.*`orientation`", {"cell": "current", "leak": 0.1}),
        ("give `activation`", {"activation": "relu"}),
        ("give `orientation`", {"orientation": "from_to"}),
    ]:
        with pytest.raises(InputError, match=f"a.npz: .*{question}"):
            Network.from_file(path, **given)
        given |= answer
    network = Network.from_file(path, **given)
    assert network.cell == Cell("current", "relu", 0.1)
    np.testing.assert_array_equal(network.w_rec, J.T)
    np.testing.assert_array_equal(network.w_in, B)
    assert not network.heads and not network.bias.any()


def test_only_the_whole_of_curricles_layout_says_its_orientation(npz):
    layout = {"w_rec": J, "w_in": B, "bias": np.zeros(4), "w_out": C}
    np.testing.assert_array_equal(Network.from_file(npz(**layout), **RATE).w_rec, J)
    for arrays in ({"w_rec": J}, layout | {"w_in": B.T}, {"w_rec": J + J.T, "w_in": J}):
        with pytest.raises(InputError, match="`orientation`"):
            Network.from_file(npz(**arrays), **RATE)


def test_settings_that_another_file_states_are_used(npz):
    path = npz(w_rec=J, **RATE, orientation="from_to")
    assert Network.from_file(path).cell == Cell("leaky", "tanh", 0.5)
    assert Network.from_file(path, leak=1).cell.leak == 1


def test_safetensors_in_bfloat16_are_read(tmp_path):
    narrow = J.astype(ml_dtypes.bfloat16)
    save_file({"model.w_rec": narrow}, tmp_path / "a.bin")
    network = Network.from_file(tmp_path / "a.bin", **RATE, orientation="to_from")
    np.testing.assert_array_equal(network.w_rec, narrow.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    ("arrays", "options", "mend"),
    [
        ({"w_rec": J * np.nan}, {}, "NaN"),
        ({"w_rec": J * 1j}, {}, "real numbers"),
        ({"w_rec": J.astype(object)}, {}, "allow_pickle"),
        ({"w_rec": J[:3]}, {}, "square"),
        ({"w_rec": J[0]}, {}, "square"),
        ({"w_rec": J[None]}, {}, "matrix or a vector"),
        ({"w_rec": J, "w_in": np.ones((3, 2))}, {}, "axes should be 4"),
        ({"w_rec": J, "bias": np.ones(3)}, {}, r"should have \(4,\)"),
        ({"w_rec": J, "w_in": B}, {"channels": ["go", "go"]}, "2 different names"),
        ({"w_rec": J}, {"cell": "gru", "leak": None}, r"gru cell of 4 units has \(12, 4\)"),
        ({"w_rec": J}, {"cell": "gru"}, "only the leaky and current"),
        ({"w_rec": J}, {"w_in": "w_rex"}, "no array 'w_rex'"),
        ({"w_rec": J}, {"ignor": "*"}, "did you mean 'ignore'"),
        ({"w_rec": J, "curricle_format": 2}, {}, "upgrade curricle"),
    ],
)
def test_arrays_that_make_no_network_are_refused(npz, arrays, options, mend):
    with pytest.raises(InputError, match=mend):
        Network.from_file(npz(**arrays), **RATE | {"orientation": "to_from"} | options)


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
def test_a_file_cut_short_anywhere_is_refused(suffix, random_network, tmp_path):
    random_network().save(path := tmp_path / f"a{suffix}")
    whole = path.read_bytes()
    for length in range(0, len(whole), len(whole) // 20):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=path.name):
            Network.from_file(path)


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MOST_BYTES", 100_000)
    np.savez_compressed(path := tmp_path / "a.npz", w_rec=np.zeros((200, 200)))
    assert path.stat().st_size < 2000
    with pytest.raises(InputError, match="past the limit"):
        Network.from_file(path, **RATE)


@pytest.mark.parametrize("shape", [(8193, 8193), (10**12,), (10**9, 10**9)])
def test_an_absurd_shape_is_refused_by_its_header(shape, tmp_path):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    with (
        zipfile.ZipFile(tmp_path / "a.npz", "w") as archive,
        archive.open("w_rec.npy", "w") as file,
    ):
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="limit of 8,192 units"):
        Network.from_file(tmp_path / "a.npz", **RATE)


def test_a_text_file_is_refused_with_the_formats_that_serve(tmp_path):
    (tmp_path / "a.npz").write_text(json.dumps(J.tolist()))
    with pytest.raises(InputError, match=r"not a \.npz, \.safetensors or PyTorch"):
        Network.from_file(tmp_path / "a.npz")
