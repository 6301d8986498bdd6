"""The real stars of the `ground` model, with its own names for their classes."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from training_sets import Star, read_rows, real_curves

from lcplug_core import SkipCurve
from lcplug_ground.finding import cycle_of
from lcplug_ground.walks import walks_of
from lcplug_simulate.ground_stars import CLASSES

FIELDS = ("ztf_field", "catalina_field")
ALGOLS = ("ztf_eb", "atlas_eb", "asassn_eb")
OLDER = ("catalina", "asas_macc", "ogle_cepheids", "stripe82_rrlyrae")
SETS = (
    *OLDER, *FIELDS, *ALGOLS, "ztf_agn", "ztf_supernovae", "ztf_yso", "ogle_microlensing",
    "ogle2_be_agn", "catalina_transients", "catalina_north", "gaia_dr3", "ps1_rrlyrae",
)  # fmt: skip
# Catalogues' classes that go by another name here. Beta Cephei and flare stars fit none of ours.
CATALOGUED_AS = {
    "rrab": "blazhko RR_Lyrae_FM",
    "rrc": "RR_Lyrae_FO",
    "rrd": "RR_Lyrae_DM",
    "eb_contact": "W_Ursae_Maj Beta_Lyrae",
    "eb_detached": "Beta_Persei",
    "rotational": "RS_CVn Weakline_T_Tauri ChemPeculiar Ellipsoidal ellipsoidal",
    "delta_scuti": "Delta_Scuti SX_Phe",
    "cepheid": "Classical_Cepheid MultiMode_Cepheid cepheid_fundamental cepheid_first_overtone",
    "type2_cepheid": "PopII_Cepheid RV_Tauri",
    "lpv": "Mira Semireg_PV SARG_A SARG_B LSP RSG",
    "yso": "ClassT_Tauri Herbig_AEBE",
    "be_star": "Pulsating_Be",
    "irregular": "RCB S_Doradus",
}
CLASS_OF = {
    name: label for label in CLASSES for name in [label, *CATALOGUED_AS.get(label, "").split()]
}
# An unlabelled field star trains as a constant unless a period or a wandering has these log odds.
VARYING_ODDS = 10.0


def real_stars(data: Path) -> list[Star]:
    stars = [star for name in SETS for star in stars_of(data, name)]
    # Pan-STARRS saw stars of Stripe 82 again, under other names.
    stripe = [star.row for star in stars if star.row["mission"] == "stripe82_rrlyrae"]
    periods = np.array([float(row["period_days"]) for row in stripe])
    for row in (star.row for star in stars if star.row["mission"] == "ps1_rrlyrae"):
        row["star"] = stripe[np.abs(periods - float(row["period_days"])).argmin()]["star"]
    return stars


def seems_constant(star: Star) -> bool:
    if star.row["label"] or star.row["mission"] not in FIELDS:
        return star.row["label"] == "non_variable"
    try:
        cycle = cycle_of(curve := replace(star.curve))
    except SkipCurve:
        return False
    return max(cycle.odds if cycle else 0, walks_of(curve)[0].odds) < VARYING_ODDS


def stars_of(data: Path, name: str) -> Iterator[Star]:
    folder = data if name in OLDER else data / "ground"
    curves = real_curves(folder, name)
    for row in read_rows(folder / name / "labels.csv"):
        label = CLASS_OF.get(row["label"], "")
        # Gaia's Cepheids are of every type.
        label = "" if (name, label) == ("gaia_dr3", "cepheid") else label
        own = f"{name}_{row['id']}"
        ours = {"id": own, "label": label, "catalogued": row["label"], "mission": name, "set": name}
        ours["star"] = f"algol_{row['id']}" if name in ALGOLS else own
        ours["star"] = f"catalina_{row['id']}" if name.startswith("catalina") else ours["star"]
        yield Star(replace(curves[row["id"]], id=own), {"period_days": ""} | row | ours)
