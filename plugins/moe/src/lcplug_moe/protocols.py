"""What another plugin's components may offer the networks. All of it is optional."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, Protocol, runtime_checkable

from lcplug_core import Array, Batch, LightCurve

DeviceName = Literal["auto", "cpu", "cuda", "mps"]


@runtime_checkable
class DeviceImager(Protocol):
    """An imager that can draw on the network's device, from a torch tensor of its `series`."""

    def series(self, curves: Sequence[LightCurve]) -> Array: ...

    def transform(self, series: Any) -> Any: ...


@runtime_checkable
class SharingImager(Protocol):
    """Its `transform` is `finish` of `groundwork`, which imagers of one `groundwork_key` share.

    With a key of `None`, its `transform` is called as any other's.
    """

    def groundwork_key(self) -> Hashable: ...

    def groundwork(self, series: Any) -> Any: ...

    def finish(self, groundwork: Any) -> Any: ...


@runtime_checkable
class MaskingExpert(Protocol):
    """An expert that is trained with `masked_share` of each segment hidden."""

    masked_share: float

    def embed_masked(self, batch: Batch) -> Array: ...


@runtime_checkable
class FrozenExpert(Protocol):
    """An expert whose weights are not in the model file, which keeps their checksum."""

    def checksum(self, batch: Batch) -> int: ...


@runtime_checkable
class BackboneHost(Protocol):
    """A classifier that tells its experts where to run, and where their weights are."""

    device: DeviceName
    backbone_dir: str | None
