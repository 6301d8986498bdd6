import gzip

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lcplug_core import UnreadableError, UsageError, read


def test_superwasp_time_is_in_seconds(write_fits):
    columns = {"TMID": [86400, 129600], "FLUX2": [1.0, 2], "TAMFLUX2": [3.0, 4], "FLAG": [32, 0]}
    (curve,) = read(write_fits(columns))
    assert (curve.time.tolist(), curve.value.tolist()) == ([1, 1.5], [3, 4])


def test_atlas_has_difference_fluxes_filters_and_failed_fits(write):
    (curve,) = read(
        write(
            "###MJD m dm uJy duJy F err chi/N\n"
            "58000.1 -16.6 0.03 -800 27 c 0 1.3\n58000.2 16.6 0.03 700 25 o 0 1.3\n"
            "58000.3 0.0 0.0 0 0 o 0 nan\n58000.4 -5.0 1.0 9e11 4e11 o 0 1.1\n"
            "58000.5 -17.0 0.03 -500 26 o 0 1.3\n58000.6 16.0 0.03 900 26 o 1 1.3\n"
        )
    )
    assert (curve.kind, curve.value.tolist()) == ("difference", [-800, 700, -500])
    assert (curve.band.tolist(), curve.error.tolist()) == (["c", "o", "o"], [27, 25, 26])


def test_asassn_limits_and_failures_are_dropped(write):
    (curve,) = read(
        write(
            "HJD,Camera,Limit,mag,mag_err,flux(mJy),flux_err,Filter\n"
            "1.5,ba,99.990,99.990,99.990,99.990,99.990,V\n2.5,ba,15.9,13.7,0.03,12.6,0.3,V\n"
            "3.5,ba,13.5,>13.5,99.990,9.1,2.5,g\n4.5,ba,16.1,13.9,0.02,11.0,0.3,g\n"
        )
    )
    assert (curve.value.tolist(), curve.error.tolist()) == ([13.7, 13.9], [0.03, 0.02])
    assert curve.dropped == {"limit": 1, "missing": 1}


def test_aavso_limits_discrepant_and_shifted_rows_are_dropped(write):
    (curve,) = read(
        write(
            "JD,Magnitude,Uncertainty,Band,Observer Code,Validation Flag,Star Name,Credit\n"
            "1.5,10.1,,Vis.,A,V,R LEO,\n2.5,<12.5,,Vis.,A,V,R LEO,\n3.5,4.0,,V,B,T,R LEO,\n"
            "4.5,9.0,,d,R LEO,\n5.5,9.5,0.01,V,B,Z,R Leo,\n6.5,9.6,0.01,V,B,Z,R LEO,\n"
        )
    )
    assert (curve.id, curve.value.tolist()) == ("R LEO", [10.1, 9.5, 9.6])
    assert curve.dropped == {"limit": 1, "quality": 1, "malformed": 1}


def test_ztf_has_flags_and_several_objects(write):
    first, second = read(
        write(
            "oid,hjd,mjd,mag,magerr,catflags,filtercode\n"
            "686103400034440,2.5,2,15.0,0.1,0,zg\n686103400034440,3.5,3,11.0,0.1,32768,zg\n"
            "686203400000001,2.5,2,17.0,0.1,4,zr\n"
        )
    )
    assert (first.id, first.time.tolist(), first.dropped) == (
        "686103400034440",
        [2.5],
        {"quality": 1},
    )
    assert (second.survey, second.band.tolist()) == ("ztf", ["zr"])


def test_snad_saves_one_star_under_several_oids(write):
    (curve,) = read(write("oid,filter,mjd,mag,magerr,clrcoeff\n1,zg,1.5,15,.1,0\n2,zr,2.5,14,.1,0"))
    assert curve.band.tolist() == ["zg", "zr"]


def test_gaia_long_form(write):
    first, second = read(
        write(
            "source_id,band,time,mag,flux,flux_error,flux_over_error,rejected_by_variability\n"
            "4613612951211823104,G,1.5,15.0,500,5,100,false\n"
            "4613612951211823104,BP,1.6,19.0,50,5,10,true\n"
            "4613612951211823105,RP,1.7,14.0,900,9,100,false\n"
        )
    )
    assert (first.value.tolist(), second.id) == ([15], "4613612951211823105")
    assert_allclose(first.error, [0.010857], rtol=1e-4)


def test_gaia_wide_form_has_a_time_and_a_flag_for_each_band(write):
    (curve,) = read(
        write(
            "source_id,g_transit_time,g_transit_mag,bp_obs_time,bp_mag,variability_flag_bp_reject\n"
            "9,1.0,15.0,1.1,15.5,false\n9,2.0,15.1,2.1,18.0,true\n9,3.0,15.2,,,false\n"
        )
    )
    assert (curve.time.tolist(), curve.band.tolist()) == ([1, 1.1, 2, 3], ["G", "BP", "G", "G"])


def test_asas3_uses_its_first_aperture_through_every_dataset(write):
    header = "#desig= 195229+0100.3\n#  HJD MAG_2 MAG_0 MER_2 MER_0 GRADE FRAME\n"
    (curve,) = read(
        write(
            f"{header} 1.5 9.1 9.7 0.03 0.05 A 1\n 2.5 29.999 9.7 0.03 0.05 C 2\n"
            f"{header} 3.5 9.2 9.7 0.04 0.05 B 3\n 4.5 7.0 9.7 0.03 0.05 D 4\n"
        )
    )
    assert (curve.id, curve.value.tolist()) == ("195229+0100.3", [9.1, 9.2])
    assert curve.error.tolist() == [0.03, 0.04]


def test_hat_lists_its_columns_filters_and_best_aperture(write):
    text = (
        '# objectid = HAT-1\n# lcbestaperture = {"ap": ["001"]}\n# 4 - r - Sloan r\n'
        "# 12 - r - Sloan r\n# 000 - bjd - time\n# 001 - flt - filter\n# 002 - aep_000 - EPD\n"
        "# 003 - aep_001 - EPD\n# LIGHTCURVE\n1.5,4,11.0,12.0\n2.5,12,11.1,12.1\n"
    )
    (curve,) = read(write(gzip.compress(text.encode())))
    assert (curve.id, curve.value.tolist(), curve.band.tolist()) == ("HAT-1", [12, 12.1], ["r"] * 2)


def test_catalina_is_grouped_by_its_master_id(write):
    (curve,) = read(write("MasterID,ID,Mag,MJD,Flux,Blend\n7,51,16.9,1.5,65,0\n7,52,17,2.5,64,0\n"))
    assert (curve.id, curve.value.tolist()) == ("7", [16.9, 17])


def test_neowise_drops_limits_and_bad_frames(write):
    (curve,) = read(
        write(
            "\\fixlen = T\n"
            "|w1mpro|w1sigmpro|w2mpro|w2sigmpro|qual_frame|mjd   |\n"
            "|double|double   |double|double   |int       |double|\n"
            "|mag   |mag      |mag   |mag      |          |mjdate|\n"
            "|null  |null     |null  |null     |null      |null  |\n"
            " 11.3   0.02      11.0   null      10         2.5    \n"
            " 11.4   0.02      11.1   0.03      0          3.5    \n"
            " 11.5   0.02      11.2   0.03      5          1.5    \n"
        )
    )
    assert (curve.value.tolist(), curve.band.tolist()) == ([11.5, 11.2, 11.3], ["W1", "W2", "W1"])


def test_astroimagej_gives_the_target_at_barycentric_times(write):
    text = "#\tLabel\tJD_UTC\tBJD_TDB\trel_flux_C2\trel_flux_T1\n1\ta.fits\t1.5\t1.51\t0.3\t0.12\n"
    (curve,) = read(write(text))
    assert (curve.time.tolist(), curve.value.tolist()) == ([1.51], [0.12])


def test_a_known_product_has_magnitudes_in_a_column_called_flux(tmp_path):
    table = pd.DataFrame({"midPointTai": [1.0, 2], "psFlux": [18.1, 18.2], "ps1_objid": [5, 5]})
    table.set_index("ps1_objid").to_parquet(tmp_path / "a.parquet")
    (curve,) = read(tmp_path / "a.parquet")
    assert (curve.id, curve.kind) == ("5", "mag")


REGISTRY = """
loaders:
  tables:
    products:
      mine:
        survey: backyard
        time: tick
        time_unit: hours
        value: m1
        error: s1
        kind: mag
        missing: [-1]
        flags:
          - {column: cloud, keep: [0]}
"""


def test_a_users_product_serves_every_container(write, write_fits, tmp_path):
    columns = {"tick": [24.0, 36, 48, 60], "m1": [9.0, -1, 8, 7], "s1": [0.1] * 4}
    table = pd.DataFrame(columns | {"cloud": [0, 0, 1, 0]})
    table.to_parquet(tmp_path / "a.parquet")
    commented = write("# " + table.to_csv(sep=" ", index=False))
    sources = [table, tmp_path / "a.parquet", commented, write_fits(dict(table))]
    curves = read(sources, registry=write(REGISTRY, "registry.yaml"))
    assert len(curves) == 4
    for curve in curves:
        assert (curve.survey, curve.kind, curve.time.tolist()) == ("backyard", "mag", [1, 2.5])


def test_a_users_product_comes_before_a_built_in_one(write):
    registry = write("loaders: {tables: {products: {raw: {value: sap_flux}}}}", "registry.yaml")
    table = {"time": [1.0, 2], "sap_flux": [5.0, 6], "pdcsap_flux": [7.0, 8]}
    assert read(table, registry=registry)[0].value.tolist() == [5, 6]


def test_mistakes_in_a_product_are_named(write):
    table = {"tick": [1.0], "m1": [9.0], "s1": [0.1]}
    with pytest.raises(UnreadableError, match="no column 'cloud'"):
        read(table, registry=write(REGISTRY, "registry.yaml"))
    with pytest.raises(UsageError, match=r"registry.yaml:\d+.*a flag needs"):
        read(table, registry=write(REGISTRY.replace(", keep: [0]", ""), "registry.yaml"))
