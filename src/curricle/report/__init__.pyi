from . import figures as figures
from .blocks import Picture as Picture
from .blocks import Section as Section
from .blocks import Table as Table
from .page import write as write
