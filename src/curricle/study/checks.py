"""Refuse, before anything is trained, a study that could not run or would mean nothing."""

from curricle.base.errors import InputError
from curricle.base.machine import memory_limit
from curricle.base.seeding import digest
from curricle.networks import Weights
from curricle.networks.channels import assign_columns
from curricle.networks.settings import NetworkSettings
from curricle.study.variant import Variant
from curricle.tasks.scoring import constant_scores
from curricle.training import Intervention, Stage
from curricle.training.freezing import trainable

WORKER_BYTES = 450e6
_PROBE_STEPS = 12_800


def memory_needed(network: NetworkSettings, stage: Stage) -> float:
    """About the most bytes that a worker holds while it trains a stage."""
    cell, training, task = network.equation, stage.training, stage.task
    # Per unit and step: the tape, the noise, and the rates with their gradient if penalised.
    kept = (cell.gates + 2) * (1 if cell.built_in else 4) + 2 * bool(cell.noise)
    kept += 3 * bool(training.activity_penalty)
    width = 4 * (len(task.channels) + 2 * task.output_width)
    train = training.batch_size * (kept * network.units + width)
    test = training.test_sequences * (2 * bool(cell.noise) * network.units + width)
    snapshots = training.max_epochs // training.snapshot_every if training.snapshot_every else 0
    weights = cell.gates * network.units**2 * (24 + 3 * snapshots)
    return WORKER_BYTES + 4 * ((train + test) * training.sequence_length + weights)


def check(variant: Variant, passed: set[str]) -> None:
    """`passed` remembers the criteria that were tried, since a sweep repeats most of them."""
    for name, steps in variant.curricula.items():
        start = variant.network.start
        channels, heads = (start.channels, start.heads) if start else ((), {})
        widths = {name: len(head.w_out) for name, head in heads.items() if head.serves}
        for index, step in enumerate(steps):
            try:
                if isinstance(stage := step.action, Intervention):
                    stage.check(variant.network.units)
                    continue
                channels, _ = assign_columns(channels, stage.task.channels)
                _check_size(variant.network, stage)
                _check_head(stage, widths)
                _check_freezing(variant.network, stage, channels)
                if (target := digest(stage.target())) not in passed:
                    _check_criterion(stage)
                    passed.add(target)
            except InputError as error:
                raise InputError(f"curricula.{name}.{index} ({step.label}): {error}") from None


def _check_size(network: NetworkSettings, stage: Stage) -> None:
    training = stage.training
    if stage.task.longest_trial > training.sequence_length:
        raise InputError(
            f"a trial takes up to {stage.task.longest_trial} steps, but sequence_length is "
            f"{training.sequence_length}; raise that, or shorten the task's length"
        )
    if (needed := memory_needed(network, stage)) > (limit := memory_limit()):
        raise InputError(
            f"needs about {needed / 1e9:,.1f} GB of memory, and there are {limit / 1e9:,.1f} GB; "
            "lower units, batch_size or sequence_length"
            + (", or raise snapshot_every" if training.snapshot_every else "")
        )
    if (stage.criterion.updates or 0) > stage.budget:
        raise InputError(
            f"criterion.updates is past the {stage.budget:,} allowed; raise max_epochs"
        )


def _check_head(stage: Stage, widths: dict[str, int]) -> None:
    task = stage.task
    head = stage.training.head or task.head or task.readout_kind
    if widths.setdefault(head, task.output_width) != task.output_width:
        raise InputError(
            f"head {head!r} has {widths[head]} outputs, but this task has {task.output_width}; "
            "give it a head of another name"
        )


def _check_freezing(network: NetworkSettings, stage: Stage, channels: tuple[str, ...]) -> None:
    if not (stage.training.freeze or stage.training.train_only):
        return
    cell, units, outputs = network.equation, network.units, stage.task.output_width
    rows, biases = cell.gates * units, cell.bias_blocks * units
    shapes = Weights((rows, units), (rows, len(channels)), (biases,), (outputs, units), (outputs,))
    free = trainable(stage.training, shapes, channels)
    if network.rank and 0 < free.w_rec.sum() < free.w_rec.size:
        raise InputError("a fixed rank needs all recurrent weights frozen, or none")
    used = free.w_in[:, assign_columns(channels, stage.task.channels)[1]]
    if not any(part.any() for part in free._replace(w_in=used)):
        raise InputError("freeze leaves no weight to train; free some")


def _check_criterion(stage: Stage) -> None:
    if (criterion := stage.criterion).updates:
        return
    steps = stage.training.sequence_length
    sequences = min(256, max(16, _PROBE_STEPS // steps))
    batch = stage.task.held_out("probe", sequences=sequences, steps=steps, seed=0)
    for scores in constant_scores(stage.task, batch):
        # The margin catches a threshold that equals the constant's loss but for rounding.
        if criterion.is_met(scores._replace(loss=0.9999 * scores.loss)):
            score, mend = (
                (f"loss {scores.loss:.3g}", "lower criterion.below")
                if criterion.below
                else (f"accuracy {scores.accuracy:.3g}", "raise criterion.accuracy")
            )
            raise InputError(f"a constant output already meets the criterion ({score}); {mend}")
