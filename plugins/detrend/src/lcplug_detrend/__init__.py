"""Filters, outlier rules and segmenting for light curves."""

from lcplug_core import Component, hookimpl, require_api

require_api(1)


@hookimpl
def lcplug_detrenders() -> list[Component]:
    return [
        Component(name, f"lcplug_detrend.{target}", summary)
        for name, target, summary in (
            ("split_at_gaps", "segments:SplitAtGaps", "cut into segments at long gaps"),
            ("level_jumps", "levels:LevelJumps", "bring quarters and sectors to one level"),
            ("drop_spikes", "spikes:DropSpikes", "drop lone outliers; keep eclipses and flares"),
            ("set_aside", "artefacts:SetAside", "drop wild points, scattered light and ramps"),
            ("bin", "filters:Bin", "average the points in bins of time"),
            ("polynomial", "filters:Polynomial", "remove a polynomial trend"),
            ("median_highpass", "filters:MedianHighpass", "remove a running median"),
            ("gaussian_highpass", "gaussian:GaussianHighpass", "remove a Gaussian-smoothed trend"),
            ("savitzky_golay", "savitzky_golay:SavitzkyGolay", "remove a Savitzky-Golay trend"),
            ("single_outliers", "single_outliers:SingleOutliers", "drop outliers one point long"),
            ("fill_gaps", "fill_gaps:FillGaps", "bring to an even grid, and fill its gaps"),
            ("cosmic_rays", "cosmic_rays:CosmicRays", "drop spikes in the second difference"),
            ("even_segments", "even_segments:EvenSegments", "cut equal segments on an even grid"),
        )
    ]
