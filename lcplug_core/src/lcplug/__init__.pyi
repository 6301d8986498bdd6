from typing import Any

from lcplug_comparative.comparison import compare as compare
from lcplug_comparative.selection import select as select
from lcplug_core import LcplugError as LcplugError
from lcplug_core import LightCurve as LightCurve
from lcplug_core import Model as Model
from lcplug_core import Registry as Registry
from lcplug_core import load_model as load_model
from lcplug_core import plugins as plugins
from lcplug_core import read as read
from lcplug_core import save_model as save_model
from lcplug_dippers.candidates import candidates as candidates
from lcplug_dippers.dips import dips as dips
from lcplug_dippers.population import population as population
from lcplug_imaging.command import save_images
from lcplug_kit import check_plugin as check_plugin
from lcplug_kit import load_plugin as load_plugin
from lcplug_kit import new_plugin as new_plugin
from lcplug_kit import register as register
from lcplug_likeness import odd as odd
from lcplug_likeness import similar as similar
from lcplug_mast.downloads import download as download
from lcplug_mcp.command import mcp as mcp
from lcplug_measure.command import measure as measure
from lcplug_measure.command import measure_to as measure_to
from lcplug_report.command import report as report
from lcplug_running import classify as classify
from lcplug_running import classify_to as classify_to
from lcplug_running import features as features
from lcplug_running import features_to as features_to
from lcplug_running import inspect as inspect
from lcplug_running import models as models
from lcplug_running import pipelines as pipelines
from lcplug_simulate.command import simulate as simulate
from lcplug_tables import Table as Table
from lcplug_training import adapt as adapt
from lcplug_training import describe_scores as describe_scores
from lcplug_training import evaluate as evaluate
from lcplug_training import train as train
from lcplug_trees.command import rank as rank

images = save_images

def __getattr__(name: str) -> Any: ...
