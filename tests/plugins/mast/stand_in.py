"""A server on loopback that speaks MAST's documented protocol, and can be told to misbehave."""

import io
import json
import math
from collections import defaultdict, deque
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import numpy as np
from astropy.io import fits

from made import eclipsing, sampling

SEARCH, LISTING, FILE = "Mast.Caom.Filtered", "Mast.Caom.Products", "file"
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
        self.requests, self.faults = [], defaultdict(deque)
        self.page_rows, self.down = math.inf, False
        Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def asked(self, what):
        return [detail for service, detail in self.requests if service == what]

    def observe(self, target, collection, provenance, seconds, sequence=None):
        obsid = 1000 + len(self.observations)
        self.observations.append(
            {"obsid": obsid, "target_name": target, "obs_collection": collection}
            | {"provenance_name": provenance, "t_exptime": seconds, "sequence_number": sequence}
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

    def page(self, request):
        assert request["format"] == "json"
        if request["service"] == SEARCH:
            [wanted] = request["params"]["filters"]
            # Looser than the archive, so that names which merely contain the target come too.
            rows = [r for r in self.observations if wanted["values"][0] in r[wanted["paramName"]]]
        else:
            obsids = request["params"]["obsid"].split(",")
            rows = [row for row in self.products if row["parent_obsid"] in obsids]
        page, size = request["page"], min(request["pagesize"], self.page_rows)
        paging = {"page": page, "pageSize": size, "pagesFiltered": math.ceil(len(rows) / size)}
        data = rows[(page - 1) * size : page * size]
        return {"status": "COMPLETE", "msg": "", "data": data, "paging": paging}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        assert self.path == "/api/v0/invoke"
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        request = json.loads(form["request"][0])
        target = request["params"].get("filters", [{"values": [None]}])[0]["values"][0]
        body = json.dumps(self.server.page(request)).encode()
        self.answer(request["service"], request, body, target)

    def do_GET(self):
        url = urlsplit(self.path)
        assert url.path == "/api/v0.1/Download/file"
        [uri] = parse_qs(url.query)["uri"]
        self.answer(FILE, uri, self.server.files[uri])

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
