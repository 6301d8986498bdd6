"""Neural classifiers and a sparse mixture of experts."""

from lcplug_core import Command, Component, hookimpl, require_api

require_api(1)


def _on_torch(name: str, target: str, summary: str) -> Component:
    return Component(name, f"lcplug_moe.{target}", summary, ("torch", "timm"), extra="moe")


@hookimpl
def lcplug_experts() -> list[Component]:
    return [
        _on_torch("cwt", "experts:Cwt", "a frozen backbone on the wavelet transform"),
        _on_torch("gaf", "experts:Gaf", "a frozen backbone on both Gramian fields"),
        _on_torch("recurrence", "experts:Recurrence", "a frozen backbone on the recurrence plot"),
        _on_torch("spectral", "experts:Spectral", "a frozen backbone on the wavelet spectrum"),
        _on_torch("temporal", "experts:Temporal", "a frozen backbone on the curve, with masking"),
        Component("physics", "lcplug_moe.physics:Physics", "the features of the uncut curve"),
        Component("fold", "lcplug_moe.shapes:Fold", "the uncut curve, folded at its periods"),
        Component("events", "lcplug_moe.shapes:Events", "the uncut curve's dips and bursts"),
    ]


@hookimpl
def lcplug_classifiers() -> list[Component]:
    return [
        _on_torch("mixture", "mixture:Mixture", "a sparse mixture of the pipeline's experts"),
        _on_torch("transfer", "transfer:Transfer", "a timm backbone, frozen or fine-tuned"),
        _on_torch("resnet1d", "sequences:ResNet1d", "a 1-D ResNet of fifteen blocks"),
        _on_torch("bilstm", "sequences:BiLstm", "a bidirectional LSTM with attention"),
        _on_torch("conv_transformer", "sequences:ConvTransformer", "Conv1D with a Transformer"),
    ]


@hookimpl
def lcplug_panels() -> list[Command]:
    return [Command("routing", "lcplug_moe.panel:routing", "each expert's weight")]
