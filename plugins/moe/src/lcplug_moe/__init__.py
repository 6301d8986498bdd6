"""Neural classifiers and a sparse mixture of experts."""

from lcplug_core import require_api

require_api(1)
