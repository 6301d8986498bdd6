"""From scores to probabilities, without SciPy's import time."""

import numpy as np

from lcplug_core.numerics import Array


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
