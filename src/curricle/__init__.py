"""Design training curricula for recurrent networks, train many seeds, and see what transferred."""

lazy from curricle import analysis, dynamics, geometry, plot, rank, search, similarity, stats, tasks
lazy from curricle.api import load, new, plan, run, submit, write_report
lazy from curricle.base.errors import InputError, RunError
lazy from curricle.networks import Network
lazy from curricle.runner.results import Results
lazy from curricle.study import Study

__all__ = [
    "InputError",
    "Network",
    "Results",
    "RunError",
    "Study",
    "analysis",
    "dynamics",
    "geometry",
    "load",
    "new",
    "plan",
    "plot",
    "rank",
    "run",
    "search",
    "similarity",
    "stats",
    "submit",
    "tasks",
    "write_report",
]
