from .checks import check_plugin as check_plugin
from .registration import load_plugin as load_plugin
from .registration import register as register
from .scaffold import new_plugin as new_plugin
