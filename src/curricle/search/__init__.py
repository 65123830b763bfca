"""Find a cheaper curriculum, and measure which tasks prepare for which."""

lazy from curricle.search.driver import Search, run
lazy from curricle.search.record import SearchRecord, record_of
lazy from curricle.search.transfer import Transfer, transfer_matrix, transfer_of

__all__ = [
    "Search",
    "SearchRecord",
    "Transfer",
    "record_of",
    "run",
    "transfer_matrix",
    "transfer_of",
]
