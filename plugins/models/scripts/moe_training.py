"""The training set of the `moe` model: that of `space`, with every expert's embeddings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from space_training import makers
from training_sets import Member, Star, gather_on_all_cores

from lcplug_core import Batch, Pipeline

ON_THE_UNCUT_CURVE = ("physics", "fold", "events")


def embedded(data: Path, stars: Sequence[Star], pipeline: Pipeline) -> list[Member]:
    """Every member with its embeddings, which all folds then share."""
    return gather_on_all_cores(list(makers(data, list(stars))), pipeline, partial(_embed, pipeline))


def _embed(pipeline: Pipeline, members: list[Member]) -> list[Member]:
    import torch

    torch.set_num_threads(1)
    curves, random = [member.example.curve for member in members], np.random.default_rng(0)
    for curve, member in zip(curves, members, strict=True):
        # Another star teaches more than another segment of the same one.
        if member.origin != "real":
            curve.segments = [curve.segments[random.integers(len(curve.segments))]]
    batch = Batch.of(pipeline, curves)
    for name in ON_THE_UNCUT_CURVE:
        batch.embeddings(name)
    for segment in batch.segments:
        segment.curve = replace(segment.curve, whole=None)
    list(pipeline.classifier.inputs(batch))
    return members
