"""The tree of stages that every seed of a study grows. Equal prefixes are one node."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from curricle.base.seeding import digest
from curricle.networks.settings import NetworkSettings
from curricle.study import Step, Study
from curricle.training import Stage

# Raise this when equal settings come to mean other training. Stored results still open.
NUMERICS = 1
_KEY_LENGTH = 20


@dataclass(frozen=True, eq=False)
class Node:
    """A step in its place. It is the same for every seed, and says nothing of labels or paths.

    Attributes:
        address: `family/key`. Nodes of one family differ only in stop rules and recording, theirs
            or their ancestors', so one may go on from another's stored work.
        position: The number of stages trained before this step.
        label: The first curriculum and step that need the node, for people to read.
    """

    address: str
    parent: str | None
    position: int
    network: NetworkSettings
    step: Step
    label: str


def describe(step: Step) -> dict[str, Any]:
    """A step's resolved settings, as JSON data."""
    if isinstance(action := step.action, Stage):
        return {"trajectory": action.trajectory(), **action.recording(), **action.stopping()}
    return {"trajectory": action.content()}


@dataclass
class Tree:
    """`nodes` has parents before children. `paths` has each variant's curricula as addresses."""

    nodes: dict[str, Node] = field(default_factory=dict)
    paths: list[dict[str, list[str]]] = field(default_factory=list)

    @classmethod
    def of(cls, study: Study) -> Tree:
        tree = cls()
        for variant in study.variants:
            root = digest([NUMERICS, variant.network.resolved()])
            at = "".join(f", {key}={value}" for key, value in variant.where.items())
            tree.paths.append(
                {
                    name: list(tree._grow(root, variant.network, steps, f"{name}{at}"))
                    for name, steps in variant.curricula.items()
                }
            )
        return tree

    def _grow(
        self, root: str, network: NetworkSettings, steps: tuple[Step, ...], name: str
    ) -> Iterator[str]:
        family, key, parent, position = root, root, None, 0
        for step in steps:
            settings = describe(step)
            family, key = digest([family, settings["trajectory"]]), digest([key, settings])
            address = f"{family[:_KEY_LENGTH]}/{key[:_KEY_LENGTH]}"
            node = Node(address, parent, position, network, step, f"{step.label} in {name}")
            self.nodes.setdefault(address, node)
            parent, position = address, position + isinstance(step.action, Stage)
            yield address

    @cached_property
    def children(self) -> dict[str | None, list[Node]]:
        """Each node's children by its address; the first stages are the children of None."""
        children: dict[str | None, list[Node]] = {address: [] for address in (None, *self.nodes)}
        for node in self.nodes.values():
            children[node.parent].append(node)
        return children

    def branch(self, address: str) -> list[str]:
        """The addresses of a node and of all that grows from it."""
        found = [address]
        for each in found:
            found += [child.address for child in self.children[each]]
        return found

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The number of nodes in each node's subtree, itself included."""
        sizes: dict[str, int] = {}
        for address in reversed(self.nodes):
            sizes[address] = 1 + sum(sizes[child.address] for child in self.children[address])
        return sizes
