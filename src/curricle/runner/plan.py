"""What a study will train, as a tree that prints as plain text."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from curricle.runner.status import at_most
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.study import Study
from curricle.study.sweep import label


class Branch(NamedTuple):
    """A node of the tree: `done` seeds are stored, and `ends` are the curricula that end here."""

    depth: int
    label: str
    done: int
    shared_by: int
    ends: list[str]


@dataclass(frozen=True)
class Plan:
    """`stages` distinct stages serve the `listed` ones of all curricula and seeds."""

    name: str
    folder: str
    seeds: int
    listed: int
    branches: list[Branch]

    @classmethod
    def of(cls, study: Study, tree: Tree, store: Store) -> Plan:
        store.check_format()
        users: Counter[str] = Counter()
        ends: dict[str, list[str]] = {address: [] for address in tree.nodes}
        for variant, paths in zip(study.variants, tree.paths, strict=True):
            for name, path in paths.items():
                users.update(path)
                ends[path[-1]].append(f"{name} [{label(variant.where)}]" if variant.where else name)
        branches, pending = [], [(0, node) for node in reversed(tree.children[None])]
        while pending:
            depth, node = pending.pop()
            address = node.address
            done = sum(store.path(seed, address).exists() for seed in study.seeds)
            name = node.step.label + "*" * node.step.overridden
            branches.append(Branch(depth, name, done, users[address], ends[address]))
            pending += [(depth + 1, child) for child in reversed(tree.children[address])]
        seeds = len(study.seeds)
        return cls(study.name, str(store.root), seeds, users.total() * seeds, branches)

    @property
    def stages(self) -> int:
        return len(self.branches) * self.seeds

    @property
    def done(self) -> int:
        return sum(branch.done for branch in self.branches)

    def __repr__(self) -> str:
        names = ["  " * branch.depth + branch.label for branch in self.branches]
        width, lines = max(map(len, names)), []
        for name, branch in zip(names, self.branches, strict=True):
            notes = [f"shared by {branch.shared_by}"] * (branch.shared_by > 1)
            notes += [f"ends {', '.join(branch.ends)}"] * bool(branch.ends)
            lines.append(
                f"{name:{width}}  {branch.done}/{self.seeds} done  {'; '.join(notes)}".rstrip()
            )
        footnote = ["* with settings of its own"] * any(name.endswith("*") for name in names)
        totals = (
            f"{self.name}: {self.stages:,} stages over {self.seeds} seeds; sharing saves "
            f"{self.listed - self.stages:,}. {self.done:,} done in {self.folder}, "
            f"{self.stages - self.done:,} to train."
        )
        return "\n".join([*at_most(lines), *footnote, "", totals])
