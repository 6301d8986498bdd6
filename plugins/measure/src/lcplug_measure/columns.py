"""The columns of the three tables, apart from those that measurements add to the first."""

from collections.abc import Mapping

# Each column's unit or type, and its meaning.
Described = Mapping[str, tuple[type | str, str]]

BAND_PREFIX = "mean_mag_"
LEADING: Described = {
    "id": (str, "the star's id in its file, else the file's name"),
    "source": (str, "the files that were read"),
    "status": (str, "ok; skipped, if there was too little to measure; or error"),
}
STARS: Described = {
    **LEADING,
    "ra_deg": ("deg", "right ascension, from the file or the catalogue"),
    "dec_deg": ("deg", "declination, from the file or the catalogue"),
    "label": (str, "the likeliest class"),
    "probability": (float, "the probability of that class"),
    "also": (str, "other classes that the curve shows, separated by spaces"),
    "vsx_type": (str, "the type in VSX's terms; a colon marks a probability under 0.7"),
    "period_days": ("d", "period of the eclipses or transits, else of the strongest cycle"),
    "period_error_days": ("d", "uncertainty of period_days"),
    "epoch": ("d", "time of a primary eclipse or transit, else of a maximum, in time_system"),
    "epoch_error_days": ("d", "uncertainty of epoch"),
    "time_system": (str, "what the curve's own times are, such as BJD_TDB - 2457000"),
    "epoch_jd": ("d", "epoch as a whole Julian date of that system, if the file states its zero"),
    "amplitude_mag": ("mag", "peak to peak; if it has an uncertainty, in the best-observed band"),
    "amplitude_error_mag": ("mag", "uncertainty of amplitude_mag, where a fit gave that"),
}
DATA: Described = {
    "blend_of": (str, "the neighbour that is the likelier source of the same ephemeris"),
    "mean_mag": ("mag", "magnitude of the mean flux in band, or for fluxes, the file's own"),
    "mean_flux": (float, "mean flux in band, in the file's units; about 1 if files were joined"),
    "band": (str, "the best-observed band"),
    "survey": (str, "the survey, where it is known"),
    "sectors": (str, "the sectors, quarters or campaigns, separated by spaces"),
    "points": (float, "number of points that were used"),
    "first_time": ("d", "time of the first of them, in time_system"),
    "span_days": ("d", "time from the first to the last"),
    "novelty": (float, "share of the model's training curves that are more ordinary"),
    "model": (str, "the model that gave the class"),
    "vetted": (str, "what your labels gave: class, period, both, or rejected"),
    "note": (str, "why a measurement is empty, what was assumed, and what is in doubt"),
}
FREQUENCIES: Described = {
    **LEADING,
    "name": (str, "f1 for the strongest, and so on"),
    "frequency_per_day": ("1/d", "frequency"),
    "frequency_error_per_day": ("1/d", "uncertainty of frequency_per_day"),
    "amplitude_ppm": ("1e-6", "half of peak to peak, as observed: long exposures lessen it"),
    "amplitude_error_ppm": ("1e-6", "uncertainty of amplitude_ppm"),
    "phase": ("rad", "flux goes as sin(2 pi frequency (time - reference_time) + phase)"),
    "phase_error": ("rad", "uncertainty of phase"),
    "reference_time": ("d", "the time that phase refers to, in the curve's own system"),
    "snr": (float, "amplitude over the mean of the residual spectrum nearby"),
    "combination": (str, "such as 2f1 or f1+f2, where fs is the sampling rate; empty if none"),
    "nyquist": (str, "alias of mirror_per_day, or a possible one; or truly above the limit"),
    "mirror_per_day": ("1/d", "the sampling rate less the frequency"),
}
EVENTS: Described = {
    **LEADING,
    "kind": (str, "flare, eclipse or transit"),
    "time": ("d", "time of the peak or of mid-eclipse, in the curve's own system"),
    "time_error_days": ("d", "uncertainty of time"),
    "minimum": (str, "primary or secondary"),
    "o_minus_c_days": ("d", "time less that of the star's ephemeris"),
    "start": ("d", "time at which the flare rises out of the noise"),
    "end": ("d", "time at which it sinks back"),
    "duration_hours": ("h", "time from start to end"),
    "amplitude_ppm": ("1e-6", "the flare's height at its peak"),
    "amplitude_error_ppm": ("1e-6", "uncertainty of amplitude_ppm"),
    "equivalent_duration_s": ("s", "time in which the quiet star gives as much light as the flare"),
    "equivalent_duration_error_s": ("s", "uncertainty of equivalent_duration_s"),
    "snr": (float, "the flare's signal to noise"),
}
