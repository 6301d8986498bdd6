"""The loader."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rustfits

from lcplug_core import CompanionFileError, LightCurve, ReadOptions


@dataclass(frozen=True)
class Tables:
    """Reads mission FITS files, Parquet tables of id, time and flux, and tuples of arrays."""

    fallback = True

    def recognises(self, source: object) -> bool:
        return isinstance(source, Path | tuple)

    def read(
        self, source: Path | tuple[np.ndarray, ...], options: ReadOptions
    ) -> Iterator[LightCurve]:
        if isinstance(source, tuple):
            yield LightCurve(*source, kind=options.value_kind or "flux")
        elif source.suffix == ".parquet":
            import pyarrow.parquet as pq

            table = pq.read_table(source)
            ids, time, flux = (table[name].to_numpy() for name in ("id", "time", "flux"))
            for rows in np.split(np.arange(len(ids)), np.flatnonzero(ids[1:] != ids[:-1]) + 1):
                yield LightCurve(time[rows], flux[rows], kind="flux", id=ids[rows[0]])
        elif source.suffix == ".csv":
            raise CompanionFileError("it holds no time series")
        else:
            with rustfits.FITS(source.absolute()) as fits:
                header = fits[0].header
                tess = header.get("TELESCOP") == "TESS"
                flags, bits = ("QUALITY", 17087) if tess else ("SAP_QUALITY", 1130799)
                names = ["TIME", "PDCSAP_FLUX", "PDCSAP_FLUX_ERR"]
                rows = fits[1].read(columns=[*names, flags])
                good = rows[flags] & bits == 0
                yield LightCurve(
                    *(rows[name][good] for name in names),
                    kind="flux",
                    id=header["OBJECT"],
                    survey="tess" if tess else header.get("MISSION", "kepler").lower(),
                    dropped={"quality": int((~good).sum())},
                )
