"""A study's manifest: its labels and settings, and the address of each of its stages.

Readers go by the manifest alone, so they compute no key and import none of the user's code.
"""

import json
from typing import Any

from curricle.base.seeding import digest
from curricle.runner.stagefile import FORMAT
from curricle.runner.tree import Tree
from curricle.study import Step, Study
from curricle.training import Stage


def _entry(step: Step, address: str) -> dict[str, Any]:
    entry = {"label": step.label, "address": address}
    if not isinstance(stage := step.action, Stage):
        return entry | {"intervention": stage.content()}
    return entry | {
        "training": stage.training.content() | stage.stopping(),
        "overridden": step.overridden,
        "target": digest(stage.target()),
    }


def manifest_of(study: Study, tree: Tree) -> dict[str, Any]:
    variants = [
        {
            "where": variant.where,
            "network": variant.network.resolved(),
            "tasks": {name: task.table() for name, task in variant.tasks.items()},
            "fingerprints": {name: task.fingerprint() for name, task in variant.tasks.items()},
            "curricula": {
                name: list(map(_entry, steps, paths[name], strict=True))
                for name, steps in variant.curricula.items()
            },
        }
        for variant, paths in zip(study.variants, tree.paths, strict=True)
    ]
    manifest = {
        "format": FORMAT,
        "name": study.name,
        "folder": str(study.folder),
        "source": study.source,
        "seeds": study.seeds,
        "report": study.outline.report.content(),
        "variants": variants,
    }
    return json.loads(json.dumps(manifest))  # as a reader will see it
