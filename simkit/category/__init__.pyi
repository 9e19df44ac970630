from . import plots as plots
from .design import Design as Design
from .truth import Truth as Truth
