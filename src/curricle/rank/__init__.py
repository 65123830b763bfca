"""The lowest rank of a weight change that still solves the task."""

from curricle.rank.truncation import RankCurve, Rule, minimum_rank, rank_curve, truncate

__all__ = ["RankCurve", "Rule", "minimum_rank", "rank_curve", "truncate"]
