"""Neighbours, members and discs: the catalogue work of Hedges et al. 2018."""

import numpy as np
from astropy import constants, units
from astropy.coordinates import SkyCoord

from lcplug_core import Array

# Each band's wavelength, and the flux density of magnitude zero: 2MASS Ks (Cohen et al. 2003)
# and WISE W4 (Jarrett et al. 2011).
KS_BAND = (2.159 * units.um, 666.7 * units.Jy)
W4_BAND = (22.0883 * units.um, 8.363 * units.Jy)


def outshone(stars: SkyCoord, mags: Array, within_arcsec: float) -> Array:
    """Whether each star has a brighter one nearby. Of equals, and of unknowns, the first stays."""
    one, other, _, _ = stars.search_around_sky(stars, within_arcsec * units.arcsec)
    rank = np.argsort(np.argsort(mags, kind="stable"))
    return np.isin(np.arange(len(mags)), one[rank[other] < rank[one]])


def is_member(stars: SkyCoord, members: SkyCoord, within_arcsec: float) -> Array:
    return stars.match_to_catalog_sky(members)[1] <= within_arcsec * units.arcsec


def disc_slope(ks_mag: Array, w4_mag: Array) -> Array:
    """Alpha, the slope of log(wavelength times flux density) against log wavelength."""
    near, far = (
        zero * 10 ** (-0.4 * mag) * constants.c / wavelength
        for mag, (wavelength, zero) in ((ks_mag, KS_BAND), (w4_mag, W4_BAND))
    )
    return np.log10((far / near).to_value("")) / np.log10((W4_BAND[0] / KS_BAND[0]).to_value(""))


def inner_radius_au(period_days: Array, mass_msun: Array) -> Array:
    """Equation 2: the Keplerian orbit that has the dips' period."""
    cube = constants.G * mass_msun * units.Msun * (period_days * units.day / (2 * np.pi)) ** 2
    return np.cbrt(cube.to_value(units.au**3))


def temperature_k(radius_au: Array, luminosity_lsun: Array) -> Array:
    """Equation 3: a black body at that distance from the star."""
    area = 16 * np.pi * (radius_au * units.au) ** 2
    return (luminosity_lsun * units.Lsun / (area * constants.sigma_sb)).to_value(units.K**4) ** 0.25


def period_days(edge_temperature_k: float, mass_msun: Array, luminosity_lsun: Array) -> Array:
    """Equations 2 and 3 the other way round: the orbit at which dust has that temperature."""
    radius_au = (temperature_k(np.ones(1), luminosity_lsun) / edge_temperature_k) ** 2
    return (radius_au / inner_radius_au(np.ones(1), mass_msun)) ** 1.5
