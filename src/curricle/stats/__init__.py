"""Intervals and tests for seeds that are paired across curricula."""

from curricle.stats.paired import Estimate, holm, mean_interval, paired_ratio, share_interval

__all__ = ["Estimate", "holm", "mean_interval", "paired_ratio", "share_interval"]
