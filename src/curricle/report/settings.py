"""What was run, and with what."""

import json
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

from curricle.report.blocks import Block, Fold, Listing, Section, Table
from curricle.report.sample import listed, plural
from curricle.runner.results import Results

_MOST_ROWS = 200
_MOST_CHARACTERS = 50_000


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} = {_nested(inner)}" for key, inner in _given(value).items())
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)[:200]


def _nested(value: Any) -> str:
    return f"{{{_text(value)}}}" if isinstance(value, Mapping) else _text(value)


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value not in (None, [])}


def _table(headings: Sequence[str], records: Iterable[Mapping[str, Any]]) -> Table:
    """A row for each key, with every value that it takes in the records."""
    values: dict[str, dict[str, None]] = {}
    for record in records:
        for key, value in _given(record).items():
            values.setdefault(key, {})[_text(value)] = None
    rows = [
        [key, "  |  ".join([*list(own)[:8], *["\u2026"] * (len(own) > 8)])]
        for key, own in values.items()
    ]
    if len(rows) > _MOST_ROWS:
        rows[_MOST_ROWS:] = [["\u2026", f"and {len(rows) - _MOST_ROWS:,} more"]]
    return Table(headings, rows)


def summary(results: Results) -> str:
    """The size of the study, in a line."""
    variants, seeds = results.manifest["variants"], results.manifest["seeds"]
    curricula = {*variant["curricula"] for variant in variants}
    parts = [plural(len(curricula), "curriculum"), plural(len(seeds), "seed")]
    parts += [f"{plural(len(variants), 'point')} of a sweep"] * bool(results.swept)
    networks = {(one["network"]["units"], one["network"]["cell"]["kind"]) for one in variants}
    parts += [f"{units} {kind} units" for units, kind in networks if len(networks) == 1]
    return " \u00b7 ".join(parts)


def settings(results: Results) -> Section:
    variants, entries = results.manifest["variants"], results.entries()
    steps = [*own for one in variants for own in one["curricula"].values()]
    paths = [
        {name: " \u2192 ".join(step["label"] for step in own)}
        for one in variants
        for name, own in one["curricula"].items()
    ]
    trained = [entry.summary for entry in entries if entry.summary]
    made = [own.get("versions", {}) | {"device": own.get("device")} for own in trained]
    tables = {
        "Curricula": _table(["curriculum", "stages"], paths),
        "Tasks": _table(["task", "settings"], (one["tasks"] for one in variants)),
        "Network": _table(["setting", "value"], (one["network"] for one in variants)),
        "Training": _table(["setting", "value"], (step.get("training", {}) for step in steps)),
        "Versions": _table(["trained with", "version"], made),
    }
    blocks: list[Block] = [
        f"Seeds: {listed(results.manifest['seeds'])}. Defaults are filled in, and a bar separates "
        f"values that differ between stages. curricle {version('curricle')} wrote this page.",
        *(Fold(title, [table]) for title, table in tables.items() if table.rows),
    ]
    if source := results.manifest["source"]:
        cut = "\n# ..." * (len(source) > _MOST_CHARACTERS)
        blocks.append(Fold("Study file", [Listing(source[:_MOST_CHARACTERS] + cut)]))
    return Section("Settings and versions", blocks)
