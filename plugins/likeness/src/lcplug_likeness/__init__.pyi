from .commands import odd as odd
from .commands import similar as similar
from .index import Index as Index
from .index import writing_index as writing_index
from .ranking import oddness as oddness
from .vectors import vectors_of as vectors_of
