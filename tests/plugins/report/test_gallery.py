"""The gallery, look-alikes and the map, in a browser."""

import numpy as np
import pytest

import lcplug
from lcplug_report.command import report
from made import contact, modes, observe, sampling, sawtooth

expect = pytest.importorskip("playwright.sync_api").expect
INK = """(canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
    .data.filter((value, at) => at % 4 === 3 && value).length"""


@pytest.fixture(scope="module")
def curves():
    def made(star, n):
        return observe(
            lambda t: star(t * (1 + n / 200)), sampling(12), seed=n, id=f"{star.__name__}{n}"
        )

    return [made(star, n) for star in (sawtooth, contact) for n in range(45)] + [made(modes, 0)]


@pytest.fixture(scope="module")
def path(curves, tmp_path_factory):
    report(curves, made := tmp_path_factory.mktemp("gallery") / "r.html", no_panels=True, jobs=1)
    return made


def gallery(page):
    """The ids of the cards, once those on the screen are drawn."""
    page.wait_for_function(
        """() => [...document.querySelectorAll("#cards canvas")].every((canvas) => {
            const { top, bottom } = canvas.getBoundingClientRect();
            return bottom < 0 || top > innerHeight || "drawn" in canvas.dataset;
        })"""
    )
    return page.locator("#cards .card button").all_text_contents()


def test_wrong_ones_are_marked_and_only_those_on_screen_are_accepted(reader, path):
    page = reader.open(path)
    reader.press("g")
    assert gallery(page) == reader.column(1)
    pictures = page.locator("#cards canvas")
    assert pictures.first.evaluate(INK) > 500
    assert pictures.last.evaluate("(canvas) => canvas.width") == 0
    for number in (1, 2, 2):
        pictures.nth(number).click()
    page.select_option("#wrong", "rotational")
    pictures.nth(3).click()
    reader.press("a")
    decided = reader.decisions()
    assert decided[:5] == ["accepted", "rejected", "accepted", "→ rotational", "accepted"]
    first_screen = decided.index("")
    assert 12 <= first_screen <= 30
    assert not any(decided[first_screen:])
    expect(pictures.nth(first_screen)).to_be_in_viewport(ratio=1)
    reader.press("u")
    assert list(filter(None, reader.decisions())) == ["rejected", "→ rotational"]
    for _ in range(8):
        gallery(page)
        reader.press("a")
    assert page.inner_text("#message") == "End of the list. Undecided in it: 0."


def test_the_gallery_follows_the_table_and_opens_a_star(reader, path):
    page = reader.open(path)
    reader.press("g")
    page.click("#counts button[title=rr_lyrae]")
    page.click("th[data-name=period_days]")
    assert gallery(page) == reader.column(1) == [f"sawtooth{n}" for n in range(44, -1, -1)]
    page.click("#cards button:text-is('sawtooth3')")
    assert reader.name() == "sawtooth3"
    reader.press("g")
    expect(page.locator("#cards button:text-is('sawtooth3')")).to_be_in_viewport()


def test_likeness_and_oddness_are_those_of_the_commands(reader, path, curves):
    page = reader.open(path)
    page.click("th[data-name=oddness]")
    odd = lcplug.odd(curves, jobs=1)
    assert reader.column(1)[0] == odd["id"][0] == "modes0"
    np.testing.assert_allclose(np.array(reader.column(5), float), odd["oddness"], atol=0.006)
    reader.find("contact20")
    reader.press("m")
    assert gallery(page)[:6] == ["contact20", *lcplug.similar(curves, "contact20", 5, jobs=1)["id"]]


def test_the_map_parts_the_classes_and_picks_stars(reader, path):
    page = reader.open(path)
    reader.press("o")
    page.click(".region i[title=modes0]", force=True)
    assert reader.name() == page.inner_text("tr.current td")
    reader.press("o")
    dots = page.locator(".region i[title^=sawtooth]").all()
    corners = np.array([[box["x"], box["y"]] for box in (dot.bounding_box() for dot in dots)])
    page.mouse.move(*corners.min(axis=0))
    page.mouse.down()
    page.mouse.move(*corners.max(axis=0) + 8, steps=3)
    page.mouse.up()
    assert set(gallery(page)) - {"modes0"} == {f"sawtooth{n}" for n in range(45)}
    page.click("#area")
    assert len(gallery(page)) == 91
