from . import category as category
from . import hebb as hebb
from .category.commands import analyze as analyze
from .data.public import datasets as datasets
from .data.stored import load as load
from .errors import InputError as InputError
from .hebb.commands import compare as compare
from .hebb.commands import fit as fit
from .report.display import show as show
from .report.display import table as table
from .simulation import simulate as simulate
from .study.running import run as run
from .study.spec import Study as Study
from .study.starter import init as init

__version__: str
