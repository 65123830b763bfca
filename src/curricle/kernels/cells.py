"""Each cell's pointwise rule and its derivative, on one vector of units.

A step remembers a few *slots* per unit. Slot 0 is the rate: what the recurrent weights and the
readout multiply. `forward` maps the gates' drives and the old slots to the new slots. `backward`
maps the gradient at the new rate, and the gradient carried along the cell's direct path from
step to step, to the gradients at the drives and the carry for the step before.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from curricle.kernels.lanes import Lanes, exp_of_negative, log1p_of_fraction, sigmoid, tanh

Slots = Sequence[Lanes]
Activation = Callable[[Lanes], tuple[Lanes, Lanes]]  # the value and the slope


@dataclass(frozen=True)
class Rule:
    forward: Callable[[Slots, Slots, Lanes], Slots]
    backward: Callable[[Slots, Slots, Lanes, Lanes, Lanes], tuple[Slots, Lanes]]
    slots: int
    gates: int = 1  # driven by the rates and the inputs
    input_gates: int = 0  # driven by the inputs alone; they come last
    noisy_gate: int = 0


def _tanh(x: Lanes) -> tuple[Lanes, Lanes]:
    value = tanh(x)
    return value, 1.0 - value * value


def _relu(x: Lanes) -> tuple[Lanes, Lanes]:
    return x.at_least(0.0), x.where(">", 0.0, 1.0, 0.0)


def _softplus(x: Lanes) -> tuple[Lanes, Lanes]:
    tail = exp_of_negative(x.where(">", 0.0, 0.0 - x, x))
    return x.at_least(0.0) + log1p_of_fraction(tail), x.where(">", 0.0, 1.0, tail) / (1.0 + tail)


def _leaky_forward(activation: Activation, drives: Slots, old: Slots, leak: Lanes) -> Slots:
    value, slope = activation(drives[0])
    return (1.0 - leak) * old[0] + leak * value, slope


def _leaky_backward(
    old: Slots, new: Slots, leak: Lanes, d_rate: Lanes, carried: Lanes
) -> tuple[Slots, Lanes]:
    d_state = d_rate + carried
    return [leak * new[1] * d_state], (1.0 - leak) * d_state


def _current_forward(activation: Activation, drives: Slots, old: Slots, leak: Lanes) -> Slots:
    current = (1.0 - leak) * old[1] + leak * drives[0]
    return activation(current)[0], current


def _current_backward(
    activation: Activation, old: Slots, new: Slots, leak: Lanes, d_rate: Lanes, carried: Lanes
) -> tuple[Slots, Lanes]:
    d_current = d_rate * activation(new[1])[1] + carried
    return [leak * d_current], (1.0 - leak) * d_current


def _gru_forward(drives: Slots, old: Slots, leak: Lanes) -> Slots:
    reset, keep, recalled = sigmoid(drives[0]), sigmoid(drives[1]), drives[2]
    candidate = tanh(drives[3] + reset * recalled)
    return candidate + keep * (old[0] - candidate), reset, keep, recalled, candidate


def _gru_backward(
    old: Slots, new: Slots, leak: Lanes, d_rate: Lanes, carried: Lanes
) -> tuple[Slots, Lanes]:
    _, reset, keep, recalled, candidate = new
    d_state = d_rate + carried
    d_candidate = d_state * (1.0 - keep) * (1.0 - candidate * candidate)
    d_recalled = d_candidate * reset
    d_reset = d_recalled * recalled * (1.0 - reset)
    d_keep = d_state * (old[0] - candidate) * keep * (1.0 - keep)
    return [d_reset, d_keep, d_recalled, d_candidate], d_state * keep


def _lstm_forward(drives: Slots, old: Slots, leak: Lanes) -> Slots:
    write, keep, show = sigmoid(drives[0]), sigmoid(drives[1]), sigmoid(drives[3])
    candidate = tanh(drives[2])
    memory = keep * old[1] + write * candidate
    return show * tanh(memory), memory, write, keep, candidate, show


def _lstm_backward(
    old: Slots, new: Slots, leak: Lanes, d_rate: Lanes, carried: Lanes
) -> tuple[Slots, Lanes]:
    rate, memory, write, keep, candidate, show = new
    d_memory = d_rate * show * _tanh(memory)[1] + carried
    d_drives = [
        d_memory * candidate * write * (1.0 - write),
        d_memory * old[1] * keep * (1.0 - keep),
        d_memory * write * (1.0 - candidate * candidate),
        d_rate * rate * (1.0 - show),
    ]
    return d_drives, d_memory * keep


RULES: dict[tuple[str, str], Rule] = {
    ("gru", "tanh"): Rule(
        _gru_forward, _gru_backward, slots=5, gates=3, input_gates=1, noisy_gate=3
    ),
    ("lstm", "tanh"): Rule(_lstm_forward, _lstm_backward, slots=6, gates=4, noisy_gate=2),
}
for _name, _activation in {"tanh": _tanh, "relu": _relu, "softplus": _softplus}.items():
    RULES["leaky", _name] = Rule(partial(_leaky_forward, _activation), _leaky_backward, slots=2)
    RULES["current", _name] = Rule(
        partial(_current_forward, _activation), partial(_current_backward, _activation), slots=2
    )
