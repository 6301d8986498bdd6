"""The built-in products, in the order that they are tried. docs/formats.md gives the reasons."""

from dataclasses import replace
from typing import Any

from lcplug_formats.alerts import ALERT_PRODUCTS
from lcplug_formats.products import Flag, Product, Series

# lightkurve's default masks, with TESS's flag for scattered light and eleanor's own.
# The same bit means different things in the two missions.
MISSION_BITS = {"kepler": 1130799, "k2": 1130799, "tess": 17087 | 2**12 | 2**17}
CADENCES_SECONDS = {"kepler": (58.85, 1765.46), "tess": (20, 120, 200, 600, 1800)}

ANY_TABLE = Product(mission_quality="quality|sap_quality|none")
GAIA_TIME: dict[str, Any] = {"time_zero": 2455197.5, "time_system": "BJD_TCB"}

# lightkurve's exports keep the mission's columns beside `flux`, which the user may have changed.
_SPOC = Product(
    time="time",
    value="flux|pdcsap_flux",
    columns=("pdcsap_flux",),
    mission_quality="sap_quality|quality|none",
    errors_optional=True,
)


def _hat(aperture: str) -> Product:
    return Product(
        survey="hat",
        time="bjd|hjd|rjd",
        value=f"aep_{aperture}",
        error=f"aie_{aperture}|none",
        kind="mag",
        band="flt|none",
        flags=(Flag(f"aiq_{aperture}|none", keep=("G", "0")),),
    )


def _gaia_band(band: str, time: str, prefix: str) -> Series:
    return Series(
        time=time,
        value=f"{prefix}_mag",
        error="none",
        signal_to_noise=f"{prefix}_flux_over_error|none",
        flags=(_rejected(f"variability_flag_{band}_reject"),),
    )


def _rejected(column: str) -> Flag:
    return Flag(f"{column}|none", drop=("true", "t", "1"))


def _wise_band(band: str) -> Series:
    error = f"{band}sigmpro"
    # A magnitude with no error is an upper limit.
    return Series(value=f"{band}mpro", error=error, flags=(Flag(error, keep_above=0),))


PRODUCTS = {
    "lightkurve": Product(time="time_original|time", value="flux", keywords={"LIGHTKURVE": ""}),
    "kepler": replace(_SPOC, survey="kepler", columns=("pdcsap_flux", "sap_quality")),
    "tess_spoc": replace(_SPOC, survey="tess", columns=("pdcsap_flux", "quality")),
    "spoc": _SPOC,
    "qlp": Product(
        survey="tess",
        columns=("kspsap_flux|det_flux", "orbitid|sap_x|quality"),
        time="time",
        value="sap_flux",
        error="kspsap_flux_err|det_flux_err|none",
        mission_quality="quality|none",
    ),
    "tasoc": Product(
        survey="tess",
        columns=("flux_raw", "pixel_quality"),
        time="time",
        value="flux_corr",
        kind="ppm",
        mission_quality="pixel_quality",
        flags=(Flag("quality|none", drop_bits=3),),
    ),
    "cdips": Product(
        survey="tess",
        columns=("irm1",),
        time="tmid_bjd|time",
        value="pca1|irm1",
        error="ire1|none",
        kind="mag",
        flags=(Flag("irq1|none", keep=("G", "0")),),
    ),
    "pathos": Product(
        survey="tess",
        time="time",
        value="psf_flux_cor",
        missing=(1.0,),
        mission_quality="dquality|none",
    ),
    "tglc": Product(
        survey="tess",
        time="time",
        value="aperture_flux",
        columns=("tglc_flags",),
        mission_quality="tess_flags|none",
        flags=(Flag("tglc_flags", keep=("0",)),),
    ),
    "eleanor": Product(
        survey="tess",
        columns=("raw_flux", "ffiindex|pca_flux|barycorr"),
        time="time",
        value="corr_flux",
        error="flux_err|none",
        mission_quality="quality|none",
    ),
    "k2sff": Product(
        survey="k2",
        columns=("arclength",),
        time="t|time",
        value="fcor",
        kind="flux",
        flags=(Flag("moving|none", keep=("0",)),),
    ),
    "k2sff_text": Product(survey="k2", time="BJD - 2454833", value="Corrected Flux"),
    "everest": Product(
        survey="k2",
        columns=("raw_ferr|fraw_err",),
        time="time",
        value="flux",
        error="raw_ferr|fraw_err",
        mission_quality="quality|none",
    ),
    "k2sc": Product(
        survey="k2",
        columns=("trtime|trend_t",),
        time="time",
        value="flux",
        trend="trtime|trend_t",
        mission_quality="quality|none",
    ),
    "k2varcat": Product(survey="k2", columns=("aptflux",), time="time", value="detflux"),
    "kepseismic": Product(
        survey="kepler",
        keywords={"ORIGIN": "CEA & SSI"},
        time="time",
        value="flux",
        kind="ppm",
        missing=(0.0,),
    ),
    "corot": Product(
        survey="corot",
        time="datebartt|datebarregtt|datehel|datejd|date",
        value="whiteflux|whitefluxsys|whitefluxfil|fluxbar|fluxbarreg",
        flags=(Flag("status|statussys|statusfil|statusbar|statusbarreg|none", keep=("0",)),),
    ),
    **ALERT_PRODUCTS,
    "ztf": Product(
        survey="ztf",
        columns=("catflags",),
        time="hjd|hmjd|mjd",
        value="mag",
        id="oid|objectid|id|none",
        flags=(Flag("catflags", drop_bits=32768),),
    ),
    # The SNAD viewer saves one star, which has an oid for each field and filter.
    "ztf_snad": Product(
        survey="ztf",
        columns=("oid", "filter", "clrcoeff"),
        time="mjd",
        value="mag",
        id="none",
        instruments=("oid",),
        time_system="HJD_UTC",
    ),
    "gaia": Product(
        survey="gaia",
        columns=("transit_id|rejected_by_variability", "band"),
        time="time",
        value="mag",
        error="none",
        signal_to_noise="flux_over_error|none",
        flags=(_rejected("rejected_by_photometry"), _rejected("rejected_by_variability")),
        **GAIA_TIME,
    ),
    "gaia_wide": Product(
        survey="gaia",
        bands={
            "G": _gaia_band("g", "g_transit_time", "g_transit"),
            "BP": _gaia_band("bp", "bp_obs_time", "bp"),
            "RP": _gaia_band("rp", "rp_obs_time", "rp"),
        },
        flags=(_rejected("rejected_by_photometry"),),
        **GAIA_TIME,
    ),
    "gaia_alerts": Product(survey="gaia", time="jd", value="averagemag", time_system="BJD_TCB"),
    "panstarrs": Product(
        survey="panstarrs",
        columns=("filterID|filter",),
        time="obsTime",
        value="psfFlux",
        band_names=dict(zip("12345", "grizy", strict=True)),
        id="objID|none",
        time_zero=2400000.5,
        time_system="JD_TAI",
        # The share of the star's image that is on good pixels.
        flags=(Flag("psfQfPerfect|none", keep_above=0.9),),
    ),
    "asassn": Product(
        survey="asassn",
        columns=("camera", "limit"),
        time="hjd|jd",
        value="mag",
        flags=(Flag("mag_err", keep_below=90), Flag("quality|none", drop=("B",))),
        instruments=("camera",),
    ),
    # The server puts the aperture that suits the star first.
    "asas3": Product(
        survey="asas",
        columns=("grade", "mer_*"),
        time="hjd",
        value="mag_*",
        error="mer_*",
        missing=(29.999,),
        time_zero=2450000,
        flags=(Flag("grade", drop=("D",)),),
    ),
    "atlas": Product(
        survey="atlas",
        columns=("dujy", "f"),
        time="mjd",
        value="ujy",
        error="dujy",
        band="f",
        flags=(Flag("dujy", keep_above=0, keep_below=10_000), Flag("err|none", keep=("0",))),
        note="if these fluxes are from difference images, use --value-kind difference",
    ),
    "catalina": Product(
        survey="catalina", columns=("blend",), time="mjd", value="mag", id="masterid|id|none"
    ),
    "aavso": Product(
        survey="aavso",
        columns=("Observer Code",),
        time="jd",
        value="magnitude",
        error="uncertainty|none",
        id="none",
        name="Star Name|none",
        flags=(Flag("Validation Flag|none", drop=("T",)),),
        method="Measurement Method|none",
        instruments=("Observer Code",),
        errors_optional=True,
    ),
    "aavso_report": Product(
        survey="aavso",
        columns=("name", "mtype|commentcode"),
        time="date",
        value="mag|magnitude",
        error="merr|magerr|none",
        id="none",
        name="name",
        method="mtype|none",
        errors_optional=True,
    ),
    "muniwin": Product(columns=("s1",), time="jdhel|jd", value="V-C|V", error="s1", kind="mag"),
    "superwasp": Product(survey="superwasp", time="hjd", value="tammag2"),
    "superwasp_flux": Product(
        survey="superwasp", time="tmid", time_unit="seconds", value="tamflux2"
    ),
    **{
        f"hat_{best}": replace(_hat(best), keywords={"LCBESTAPERTURE": f'"ap": ["{best}"'})
        for best in ("000", "001", "002")
    },
    "hat": _hat("000"),
    "neowise": Product(
        survey="neowise",
        time="mjd",
        kind="mag",
        bands={"W1": _wise_band("w1"), "W2": _wise_band("w2")},
        id="cntr_01|allwise_cntr|none",
        flags=(Flag("qual_frame|none", keep_above=0),),
    ),
    "astroimagej": Product(
        time="BJD_TDB|HJD_UTC|JD_UTC|J.D.-2400000",
        value="rel_flux_T*",
        targets="rel_flux_T*",
        id="none",
    ),
}
