"""The products of difference imaging: ZTF's alerts and forced photometry, and Rubin's tables."""

from dataclasses import replace

from lcplug_formats.products import Difference, Flag, Product

_ZTF = Product(
    survey="ztf",
    time="jd|mjd",
    id="objectId|oid|ztf_object_id|locus_id|none",
    band_names={"1": "g", "2": "r", "3": "i"},
    time_system="JD_UTC",
    kind="mag",
    # Fink tags each row.
    flags=(Flag("tag|none", drop=("badquality",)),),
)
_ALERT = Difference(
    whole="magpsf_corr|mag_corr|dc_mag|none",
    # ALeRCE's `sigmapsf_corr` is 100 for most points of a bright star.
    whole_error="sigmapsf_corr_ext|e_mag_corr_ext|dc_sigmag|none",
    reference_mag="magnr|none",
    distance="distnr|none",
    sign="isdiffpos|none",
)


def _unflagged(*columns: str) -> tuple[Flag, ...]:
    return tuple(Flag(f"{column}|none", drop=("true", "t", "1")) for column in columns)


_RUBIN = Product(
    survey="rubin",
    time="midpointMjdTai|expMidptMJD|midPointTai",
    id="diaObjectId|objectId|none",
    time_zero=2400000.5,
    time_system="JD_TAI",
    flags=_unflagged(
        "psfFlux_flag",
        "forced_PsfFlux_flag",
        "invalidPsfFlag",
        "pixelFlags_saturatedCenter",
        "pixelFlags_crCenter",
    ),
)

ALERT_PRODUCTS = {
    "antares": replace(
        _ZTF,
        time="ant_mjd",
        time_zero=2400000.5,
        value="ant_mag",
        error="ant_magerr|none",
        band="ant_passband|none",
        difference=Difference(
            whole="ant_mag_corrected|none",
            whole_error="ant_magerr_corrected|none",
            reference_mag="ztf_magnr|none",
            distance="ztf_distnr|none",
            sign="ztf_isdiffpos|none",
        ),
    ),
    "ztf_alerts": replace(
        _ZTF,
        columns=("isdiffpos|sigmapsf|fid|candid|diffmaglim",),
        value="magpsf|magap",
        error="sigmapsf|sigmagap|none",
        difference=_ALERT,
    ),
    "alerce": replace(_ZTF, columns=("isdiffpos",), value="mag", difference=_ALERT),
    "ztf_corrected": replace(
        _ZTF, value="magpsf_corr|dc_mag", error=_ALERT.whole_error, errors_optional=True
    ),
    "lasair": replace(
        _ZTF,
        value="unforced_mag",
        flags=(Flag("unforced_mag_status", drop=("limit",)),),
        difference=Difference(sign="unforced_mag_status"),
    ),
    "ztf_forced": replace(
        _ZTF,
        value="forcediffimflux|forcediffimfluxap",
        error="forcediffimfluxunc|none",
        kind="flux",
        # Other values of these are warnings; bit 25 says that the calibration failed.
        flags=(Flag("infobitssci|none", drop_bits=2**25), Flag("procstatus|none", drop=("255",))),
        instruments=("field|none",),
        difference=Difference(
            reference_mag="nearestrefmag|magnr|none",
            distance="dnearestrefsrc|distnr|none",
            zero_point="zpdiff|magzpsci|none",
        ),
    ),
    # Rubin's column names over Pan-STARRS objects, as TAPE's samples have them.
    "tape_ps1": Product(
        columns=("ps1_objid",), time="midPointTai", value="psFlux", kind="mag", id="ps1_objid"
    ),
    # `psfFlux` is the whole star in a forced source, and a difference in a DIA source.
    "rubin_forced": replace(
        _RUBIN,
        value="psfDiffFlux",
        kind="flux",
        difference=Difference(whole="psfFlux|none", whole_error="psfFluxErr|none"),
    ),
    "rubin_direct": replace(
        _RUBIN,
        columns=("objectId|forcedSourceId|forcedSourceOnDiaObjectId|expMidptMJD",),
        value="psfFlux",
    ),
    "rubin_dia": replace(
        _RUBIN,
        value="psfFlux|psFlux",
        kind="flux",
        difference=Difference(
            whole="scienceFlux|totFlux|none",
            whole_error="scienceFluxErr|totFluxErr|none",
            reference_flux="templateFlux|none",
        ),
    ),
    "rubin_science": replace(_RUBIN, value="scienceFlux|totFlux"),
}
