"""A server on loopback that answers astroquery as MAST does, and can be told to misbehave."""

import io
import json
import math
from collections import defaultdict, deque
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import numpy as np
from astropy.coordinates import SkyCoord
from astropy.io import fits

from made import eclipsing, sampling

SEARCH, LISTING, FILE = "Mast.Caom.Filtered", "Mast.Caom.Products", "file"
NEARBY, TIC, RESOLVER = "Mast.Caom.Filtered.Position", "Mast.Catalogs.Tic.Cone", "resolver"
COLUMNS = "columns"
OBSERVATION_FIELDS = dict.fromkeys(("obsid", "target_name", "obs_collection"), "string")
OBSERVATION_FIELDS |= {"provenance_name": "string", "sequence_number": "int"}
OBSERVATION_FIELDS |= dict.fromkeys(("t_exptime", "s_ra", "s_dec"), "float")
PRODUCT_FIELDS = dict.fromkeys(("obsID", "parent_obsid", "productFilename", "dataURI"), "string")
PRODUCT_FIELDS |= {"description": "string", "size": "int"}
TIC_FIELDS = {"ID": "string", "KIC": "int", "disposition": "string"}
TIC_FIELDS |= dict.fromkeys(("ra", "dec", "pmRA", "pmDEC", "Tmag"), "float")
WEB_PAGE = b"<!DOCTYPE html><html><body>Down for maintenance</body></html>"


@cache
def light_curve(name, window=1):
    """A mission's FITS file of an eclipsing binary. A number of 0 leaves the star unnamed."""
    catalogue, number = name.split()
    primary = fits.PrimaryHDU()
    primary.header["TELESCOP"] = "TESS" if catalogue == "TIC" else "Kepler"
    primary.header[{"KIC": "QUARTER", "EPIC": "CAMPAIGN", "TIC": "SECTOR"}[catalogue]] = window
    primary.header["TICID" if catalogue == "TIC" else "KEPLERID"] = int(number)
    time = sampling(start=100 + 30.0 * window)
    flux = 1e4 * eclipsing(time) + np.random.default_rng(window).normal(0, 5, len(time))
    columns = {"TIME": time, "PDCSAP_FLUX": flux, "PDCSAP_FLUX_ERR": np.full(len(time), 5.0)}
    table = fits.BinTableHDU.from_columns(
        [fits.Column(n, "D", array=a) for n, a in columns.items()]
    )
    fits.HDUList([primary, table]).writeto(stream := io.BytesIO())
    return stream.getvalue()


class StandIn(ThreadingHTTPServer):
    """`faults[what]` holds what to do in place of the next replies for a service or for `FILE`.

    A fault is a function of the handler and the right body. `what` may also be a target's name.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.observations, self.products, self.files = [], [], {}
        self.tic, self.simbad, self.places = [], {}, {}
        self.requests, self.faults = [], defaultdict(deque)
        self.page_rows, self.down = math.inf, False
        Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def asked(self, what):
        return [detail for service, detail in self.requests if service == what]

    def catalogue(self, number, place, name=None, **columns):
        """A star of the TIC, which SIMBAD may know by name."""
        self.tic.append({"ID": number, "ra": place[0], "dec": place[1]} | columns)
        if name:
            self.simbad[name.lower()] = place

    def observe(self, target, collection, provenance, seconds, sequence=None):
        obsid = 1000 + len(self.observations)
        ra, dec = self.places.get(target, (0, 0))
        self.observations.append(
            {"obsid": obsid, "target_name": target, "obs_collection": collection}
            | {"provenance_name": provenance, "t_exptime": seconds, "sequence_number": sequence}
            | {"s_ra": ra, "s_dec": dec}
        )
        return obsid

    def offer(self, obsid, file, content, description="Light curves"):
        uri = f"mast:STAND-IN/{obsid}/{file}"
        self.files[uri] = content
        self.products.append(
            {"obsID": str(obsid), "parent_obsid": str(obsid), "productFilename": file}
            | {"dataURI": uri, "description": description, "size": len(content)}
        )

    def kepler(self, number, quarters, short=False):
        target = f"kplr{number:09}"
        obsid = self.observe(target, "Kepler", "Kepler", 60 if short else 1800)
        ending, kind = ("slc", "Short Cadence (CSC)") if short else ("llc", "Long Cadence (CLC)")
        for quarter in quarters:
            content = light_curve(f"KIC {number}", quarter)
            for month in range(3 if short else 1):
                file = f"{target}-{2009000000000 + 10 * quarter + month}_{ending}.fits"
                self.offer(obsid, file, content, f"Lightcurve {kind} - Q{quarter}")
        self.offer(obsid, f"{target}-2009_lpd-targ.fits.gz", b"pixels", "Target Pixel (TPL) - Q1")
        self.offer(obsid, f"{target}_lc_Q1111.tar", b"bundle")

    def k2(self, number, campaign, code, provenance="K2"):
        official = provenance == "K2"
        obsid = self.observe(
            f"ktwo{number}", "K2" if official else "HLSP", provenance, 1800, campaign
        )
        start = "ktwo" if official else f"hlsp_{provenance.lower()}_"
        self.offer(obsid, f"{start}{number}-c{code}_llc.fits", light_curve(f"EPIC {number}"))

    def tess(self, number, sector, provenance="SPOC", seconds=120, version=1, content=None):
        official = provenance == "SPOC"
        obsid = self.observe(
            str(number), "TESS" if official else "HLSP", provenance, seconds, sector
        )
        stem = f"{provenance.lower()}-s{sector:04}-{number:016}-v{version:02}"
        ending = "a_fast-lc" if seconds == 20 else "s_lc"
        self.offer(obsid, f"{stem}-{ending}.fits", content or light_curve(f"TIC {number}", sector))
        self.offer(obsid, f"{stem}-s_tp.fits", b"pixels", "Target pixel files")

    def table(self, service, params):
        if service == LISTING:
            obsids = params["obsid"].split(",")
            return PRODUCT_FIELDS, [row for row in self.products if row["parent_obsid"] in obsids]
        if service == TIC:
            cone = params["ra"], params["dec"], params["radius"]
            return TIC_FIELDS, [row for row in self.tic if within(row["ra"], row["dec"], *cone)]
        [wanted] = params["filters"]
        key, values = wanted["paramName"], wanted["values"]
        if service == SEARCH:
            # Looser than the archive, so that names which merely contain the target come too.
            return OBSERVATION_FIELDS, [row for row in self.observations if values[0] in row[key]]
        assert service == NEARBY
        cone = [float(number) for number in params["position"].split(",")]
        rows = [row for row in self.observations if row[key] in values]
        return OBSERVATION_FIELDS, [row for row in rows if within(row["s_ra"], row["s_dec"], *cone)]

    def page(self, request):
        assert request["format"] == "json"
        types, rows = self.table(request["service"], request["params"])
        page, size = request["page"], request["pagesize"]
        if request["service"] != LISTING:
            size = min(size, self.page_rows)
        return {
            "status": "COMPLETE",
            "fields": [{"name": name, "type": kind} for name, kind in types.items()],
            "data": [dict.fromkeys(types) | row for row in rows[(page - 1) * size : page * size]],
            "paging": {"page": page, "pagesFiltered": math.ceil(len(rows) / size)},
        }

    def resolved(self, name):
        """NED comes first, and is several arcseconds off, as it can be for a star."""
        if name.lower() not in self.simbad:
            return []
        ra, dec = self.simbad[name.lower()]
        return [
            {"searchString": name.lower(), "resolver": resolver, "ra": ra, "decl": dec + error}
            for resolver, error in [("NED", 7 / 3600), ("SIMBAD", 0)]
        ]


def within(ra, dec, centre_ra, centre_dec, radius):
    centre = SkyCoord(centre_ra, centre_dec, unit="deg")
    return centre.separation(SkyCoord(ra, dec, unit="deg")).deg <= radius


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if self.path == "/portal/Mashup/Mashup.asmx/columnsconfig":
            columns = {name: {"vot.datatype": "char"} for name in ("target_name", "obs_collection")}
            return self.answer(COLUMNS, form["colConfigId"], json.dumps(columns).encode())
        assert self.path == "/api/v0/invoke"
        request = json.loads(form["request"][0])
        target = request["params"].get("filters", [{"values": [None]}])[0]["values"][0]
        body = json.dumps(self.server.page(request)).encode()
        self.answer(request["service"], request, body, target)

    def do_GET(self):
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        if url.path == "/Santa-war/query":
            [name] = query["name"]
            found = {"resolvedCoordinate": self.server.resolved(name)}
            return self.answer(RESOLVER, name, json.dumps(found).encode())
        assert url.path == "/api/v0.1/Download/file"
        [uri] = query["uri"]
        self.answer(FILE, uri, self.server.files[uri])

    def do_HEAD(self):
        [uri] = parse_qs(urlsplit(self.path).query)["uri"]
        self.server.requests.append(("head", uri))
        self.send(b"", headers={"Content-Length": len(self.server.files[uri])})

    def answer(self, service, detail, body, target=None):
        self.server.requests.append((service, detail))
        if self.server.down:
            self.close_connection = True
        elif faults := self.server.faults[target] or self.server.faults[service]:
            faults.popleft()(self, body)
        else:
            self.send(body)

    def send(self, body, code=200, headers=None):
        self.send_response(code)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def status(code, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return lambda handler, _: handler.send(WEB_PAGE, code, headers)


def reply(**fields):
    return lambda handler, _: handler.send(json.dumps(fields).encode())


def web_page(handler, _):
    handler.send(WEB_PAGE)


def hang_up(handler, body):
    """Promises the whole body, and sends half."""
    handler.send(body[: len(body) // 2], headers={"Content-Length": len(body)})
    handler.close_connection = True


def shortened(count):
    """Sends only the start of the body, as though that were all."""
    return lambda handler, body: handler.send(body[:count])
