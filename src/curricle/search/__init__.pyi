from .driver import Search as Search
from .driver import run as run
from .record import SearchRecord as SearchRecord
from .record import record_of as record_of
from .transfer import Transfer as Transfer
from .transfer import transfer_matrix as transfer_matrix
from .transfer import transfer_of as transfer_of
