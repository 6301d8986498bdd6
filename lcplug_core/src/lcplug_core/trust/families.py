"""The broad families of the classes, which are the safe answer where the class is in doubt."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

FAMILIES = {
    "eclipsing": "eclipsing eb eb_detached eb_contact planet",
    "pulsating": "pulsating delta_scuti gamma_dor hybrid rr_lyrae rrab rrc rrd cepheid "
    "type2_cepheid anomalous_cepheid lpv solar_like",
    "rotating": "rotational",
    "eruptive": "flare cv burster dipper yso be_star",
    "stochastic": "irregular quasi_periodic agn",
    "transient": "transient supernova microlensing",
    "constant": "non_variable instrumental",
}
FAMILY_OF = {label: family for family, labels in FAMILIES.items() for label in labels.split()}


def likeliest_family(probabilities: Mapping[str, float]) -> dict[str, Any]:
    """A row's two columns; neither if the classes of no family are likelier."""
    totals: Any = Counter()
    for label, probability in probabilities.items():
        totals[FAMILY_OF.get(label)] += probability
    [(family, total)] = totals.most_common(1)
    return {"family": family, "family_probability": min(total, 1.0)} if family else {}
