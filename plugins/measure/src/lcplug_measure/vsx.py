"""A class as a type of the International Variable Star Index, with what was measured."""

from collections.abc import Mapping
from typing import Any

TYPES = {
    "eb": "E", "eb_detached": "EA", "planet": "EP", "rotational": "ROT", "gamma_dor": "GDOR",
    "hybrid": "DSCT+GDOR", "rrab": "RRAB", "rrc": "RRC", "rrd": "RRD", "cepheid": "DCEP",
    "anomalous_cepheid": "ACEP", "flare": "UV", "cv": "CV", "yso": "YSO", "burster": "YSO",
    "dipper": "YSO/DIP", "agn": "AGN", "supernova": "SN", "transient": "Transient",
    "microlensing": "Microlens", "be_star": "BE", "irregular": "VAR", "non_variable": "CST",
}  # fmt: skip
# Below this probability, the type gets the colon that marks it as uncertain.
SURE = 0.7


def vsx_type(row: Mapping[str, Any], tells_cepheids_apart: bool) -> str:
    """Empty for a class that has no type, such as `solar_like` or one of the user's own."""
    others = [_type_of(label, {}) for label in row["also"].split()]
    own = _type_of(row["label"], row)
    own = "CEP" if own == "DCEP" and not tells_cepheids_apart else own
    own = "" if own == "CST" and any(others) else own
    in_doubt = own and row["probability"] < SURE and "class" not in row.get("vetted", "")
    return "+".join(dict.fromkeys(filter(None, [own + ":" * bool(in_doubt), *others])))


def _type_of(label: str, row: Mapping[str, Any]) -> str:
    if not row or label in TYPES:
        return TYPES.get(label, "")
    period, amplitude = row["period_days"], row["amplitude_mag"]
    if label == "eb_contact":
        return "EB" if row["secondary_depth_ppm"] < 0.7 * row["depth_ppm"] else "EW"
    if label == "rr_lyrae":
        return "RRAB" if period > 0.45 or row["r21"] > 0.33 else "RRC" if period > 0 else "RR"
    if label == "delta_scuti":
        return "HADS" if amplitude > 0.15 else "DSCT"
    if label == "type2_cepheid":
        return "RV" if period > 35 else "CWA" if period > 8 else "CWB" if period > 0 else "CW"
    if label == "lpv":
        return ("M" if amplitude > 2.5 and period > 80 else "SR") if period > 0 else "L"
    return ""
