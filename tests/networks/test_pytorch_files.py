"""PyTorch is the oracle here, both for its files and for the equations of the cells."""

import argparse
import zipfile
from pathlib import Path

import numpy as np
import pytest

from curricle import InputError, Network

torch = pytest.importorskip("torch")
nn = torch.nn

INPUTS = torch.tensor(np.random.default_rng(0).normal(size=(6, 3)), dtype=torch.float32)
PLAIN = {"cell": "leaky", "leak": 1, "activation": "tanh"}


class Model(nn.Module):
    def __init__(self, layer=nn.GRU, **options):
        super().__init__()
        torch.manual_seed(0)
        self.core, self.fc = layer(3, 5, **options), nn.Linear(5, 2)

    @torch.no_grad()
    def forward(self, inputs):
        if isinstance(self.core, nn.RNNBase):
            return self.fc(self.core(inputs)[0])
        state, seen = None, []
        for row in inputs:
            state = self.core(row, state)
            seen.append(state[0] if isinstance(state, tuple) else state)
        return self.fc(torch.stack(seen))


@pytest.fixture
def saved(tmp_path):
    def write(content, **options):
        torch.save(content, tmp_path / "a.pt", **options)
        return tmp_path / "a.pt"

    return write


@pytest.mark.parametrize(
    ("layer", "built_with", "answers"),
    [
        (nn.RNN, {}, PLAIN),
        (nn.RNNCell, {"nonlinearity": "relu"}, PLAIN | {"activation": "relu"}),
        (nn.GRU, {}, {}),
        (nn.GRU, {"bias": False}, {}),
        (nn.GRUCell, {}, {}),
        (nn.LSTM, {}, {}),
        (nn.LSTMCell, {}, {}),
    ],
)
def test_an_imported_layer_gives_pytorchs_outputs(layer, built_with, answers, saved, outputs):
    model = Model(layer, **built_with)
    network = Network.from_file(saved(model.state_dict()), **answers)
    np.testing.assert_allclose(outputs(network, INPUTS), model(INPUTS), atol=1e-6)


def test_an_export_gives_the_same_outputs_with_the_snippet_in_the_docs(
    cell, random_network, outputs, tmp_path
):
    page = (Path(__file__).parents[2] / "docs/networks.md").read_text()
    [snippet] = [it for it in page.split("```") if "def run_in_pytorch" in it]
    exec(snippet.removeprefix("python"), names := {})
    network = random_network(cell)
    network.save(tmp_path / "a.pt")
    theirs = names["run_in_pytorch"](tmp_path / "a.pt", INPUTS[None])[0].detach()
    np.testing.assert_allclose(theirs, outputs(network, INPUTS), atol=1e-6)


def test_a_plain_rnn_does_not_say_its_activation(saved):
    with pytest.raises(InputError, match=r"`activation`.*nn\.RNN is the leaky cell"):
        Network.from_file(saved(Model(nn.RNN).state_dict()))


def test_the_format_that_pytorch_cannot_load_safely_is_named(saved):
    path = saved(Model().state_dict(), _use_new_zipfile_serialization=False)
    with pytest.raises(InputError, match=r"before version 1\.6.*save it again"):
        Network.from_file(path)


def test_a_checkpoint_of_a_parallel_model_gives_its_network(saved, outputs):
    model = Model()
    weights = {f"module.{key}": value for key, value in model.state_dict().items()}
    checkpoint = {
        "epoch": 3,
        "loss": np.float64(0.1),
        "curve": np.ones(4),
        "options": argparse.Namespace(folder=Path("runs")),
        "optimizer": {"state": {0: {"exp_avg": torch.ones(15, 5)}}, "param_groups": [{"lr": 1}]},
        "model": {"state_dict": weights},
    }
    network = Network.from_file(saved(checkpoint))
    np.testing.assert_allclose(outputs(network, INPUTS), model(INPUTS), atol=1e-6)


def test_two_networks_in_one_file_need_a_choice(saved):
    first, second = Model().state_dict(), Model(nn.LSTM).state_dict()
    path = saved({"best": first, "last": second})
    with pytest.raises(InputError, match=r"best\.core\.weight_hh_l0.*last\.core.*`w_rec`"):
        Network.from_file(path)
    network = Network.from_file(path, w_rec="last.core.weight_hh_l0", w_out="fc.weight")
    assert network.cell.kind == "lstm"
    np.testing.assert_array_equal(network.w_out, second["fc.weight"])


def test_a_file_saved_on_a_gpu_opens_without_one(saved, monkeypatch):
    weights = Model().state_dict()
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:7")
        path = saved(weights)
    with zipfile.ZipFile(path) as archive:
        assert b"cuda:7" in archive.read("a/data.pkl")
    np.testing.assert_array_equal(Network.from_file(path).w_rec, weights["core.weight_hh_l0"])


@pytest.mark.parametrize(
    ("stored", "read"),
    [(torch.bfloat16, torch.float32), (torch.float16, torch.float32), (torch.float64,) * 2],
)
def test_no_precision_is_lost(stored, read, saved):
    weights = {key: value.to(stored) / 3 for key, value in Model().state_dict().items()}
    wanted = weights["core.weight_hh_l0"].to(read).numpy()
    np.testing.assert_array_equal(Network.from_file(saved(weights)).w_rec, wanted, strict=True)


def test_linear_layers_named_by_hand_bring_their_biases(saved, outputs):
    layers = nn.ModuleDict({"i2h": nn.Linear(3, 5), "h2h": nn.Linear(5, 5), "out": nn.Linear(5, 2)})
    state, wanted = torch.zeros(5), []
    for row in INPUTS:
        state = 0.8 * state + 0.2 * torch.relu(layers["i2h"](row) + layers["h2h"](state))
        wanted.append(layers["out"](state).detach())
    network = Network.from_file(
        saved(dict(layers.named_parameters())),
        **{"cell": "leaky", "leak": 0.2, "activation": "relu", "orientation": "to_from"},
        **{"w_rec": "h2h.weight", "w_in": "i2h.weight", "w_out": "out.weight"},
    )
    np.testing.assert_allclose(outputs(network, INPUTS), wanted, atol=1e-6)


@pytest.mark.parametrize("options", [{"num_layers": 2}, {"bidirectional": True}, {"proj_size": 2}])
def test_a_deeper_network_is_not_cut_down_to_its_first_layer(options, saved):
    with pytest.raises(InputError, match="one plain recurrent layer"):
        Network.from_file(saved(Model(nn.LSTM, **options).state_dict()), ignore="*")


def test_a_layer_that_would_be_dropped_is_named(saved):
    model = Model()
    model.encoder = nn.Linear(7, 3)
    with pytest.raises(InputError, match=r"encoder\.weight"):
        Network.from_file(path := saved(model.state_dict()))
    assert Network.from_file(path, ignore="encoder.*").w_out.shape == (2, 5)
    assert Network.from_file(path, ignore="*").w_in.shape == (15, 3)


def test_code_in_a_pickle_is_not_run(saved, tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    for content in (Model().state_dict() | {"extra": MakesAFile()}, nn.GRU(3, 5)):
        with pytest.raises(InputError, match=r"could run code.*state_dict"):
            Network.from_file(saved(content))
    assert not (tmp_path / "made").exists()


def test_a_small_file_cannot_claim_a_huge_network(saved):
    with pytest.raises(InputError, match="past the limit"):
        Network.from_file(saved({"w_rec": torch.zeros(1).expand(10**6, 10**6)}), **PLAIN)
    endless = {}
    endless["a"] = endless["b"] = endless
    with pytest.raises(InputError, match="over 100,000 entries"):
        Network.from_file(saved(endless))
