import json
from dataclasses import replace
from itertools import permutations
from random import Random
from xml.etree import ElementTree

import pytest

import satplan
from crew_jobs import crew_job
from satplan.api.nets import net
from satplan.render.pictures.canvas import MAX_ACTIONS
from satplan.render.pictures.layout import lay_out
from tasks import FLASHLIGHT, ROOT

CANAL = ROOT / "domains" / "canal"
ODD = '<img src=x onerror=alert(1)> & "b" </svg></script> 日本語 ' + "w" * 70
ODD_TABLE = f"""
precondition(make(X), [raw(X)]). addpostcondition(make(X), [made(X)]).
precondition(ship(X), [made(X)]). addpostcondition(ship(X), [gone(X)]).
uses(make(X), [bench(X)]). initial([raw('{ODD}')]). goal([gone('{ODD}')]).
"""
FAULTS = """() => {
  const faults = [];
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.5;
  const within = (a, b) => a.left >= b.left - 0.5 && a.right <= b.right + 0.5
    && a.top >= b.top - 0.5 && a.bottom <= b.bottom + 0.5;
  for (const svg of document.querySelectorAll("svg")) {
    const placed = part => [part, part.getBoundingClientRect().toJSON()];
    const all = query => [...svg.querySelectorAll(query)].map(placed);
    const isPert = svg.closest("#pert") !== null;
    const boxes = all(".box"), texts = all("text"), frame = svg.getBoundingClientRect();
    for (const parts of [boxes, texts]) parts.forEach(([part, place], at) => {
      if (!within(place, frame)) faults.push("clipped: " + part.parentNode.textContent);
      for (let other = 0; other < at; other++)
        if (meet(place, parts[other][1])) faults.push("overlap: " + part.parentNode.textContent);
    });
    for (const [text, place] of texts) for (const [box, around] of boxes) {
      const own = box.parentNode === text.parentNode;
      const belongs = meet(place, around) || (own && isPert);
      if (belongs && !(own && within(place, around))) faults.push("spills: " + text.textContent);
    }
  }
  return faults.slice(0, 5);
}"""
MIDDLE_OF_AN_ARROW = """() => {
  const line = document.querySelector(".edge .line");
  const point = line.getPointAtLength(line.getTotalLength() / 2);
  const {x, y} = point.matrixTransform(line.getScreenCTM());
  return [x, y];
}"""


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a net's page. Any error, dialog or request but for the file itself fails the test."""
    page, surprises = browser.new_page(), []
    page.on("pageerror", lambda error: surprises.append(error))
    page.on("dialog", lambda dialog: surprises.append(dialog.message))
    page.on("request", lambda asked: asked.url.endswith("net.html") or surprises.append(asked.url))

    def show(found):
        found.save(tmp_path / "net.html")
        page.goto((tmp_path / "net.html").as_uri())
        return page

    yield show
    page.close()
    assert surprises == []


@pytest.fixture(scope="module")
def odd():
    found = net(satplan.texts(ODD_TABLE), [f"make('{ODD}')", f"ship('{ODD}')"])
    return replace(found, title=ODD)


@pytest.mark.parametrize("size", [7, 60, 500])
def test_no_boxes_overlap_and_no_label_is_clipped(opened, size):
    found = net(*crew_job(size))
    page = opened(found)
    assert page.locator("#pert .box").count() == size
    assert page.locator("#pert .edge").count() == len(found.edges)
    assert page.locator("#gantt .lane").count() == len(found.capacities)
    critical = sum(not times.slack for times in found.times)
    assert page.locator("#pert .action.critical").count() == critical
    assert page.evaluate(FAULTS) == []


def test_a_net_that_needs_no_crossing_is_drawn_without_one():
    found = net(*crew_job(63))
    # A binary tree that narrows to its root, with each layer's actions numbered out of order.
    nodes = [
        node
        for level in range(5, -1, -1)
        for node in Random(level).sample(range(2**level, 2 << level), 2**level)
    ]
    edges = [
        found.edges[0]._replace(source=at, target=nodes.index(node // 2))
        for at, node in enumerate(nodes[:-1])
    ]
    routes = lay_out(replace(found, edges=tuple(edges))).routes.values()
    assert len(routes) == 62
    for (a, b), (c, d) in permutations(routes, 2):
        assert not (a.layer == c.layer and a.offset < c.offset and b.offset > d.offset)


def test_a_temporal_net_is_drawn_with_its_backward_and_parallel_edges(opened):
    task = satplan.load(CANAL / "domain.pddl", CANAL / "problem.pddl")
    found = satplan.validate(task, CANAL / "hasty.plan", fix=True).fixed
    [back] = [edge for edge in found.edges if edge.source > edge.target]
    found = replace(found, edges=(*found.edges, back._replace(source=back.target + 1)))
    page = opened(found)
    assert page.locator("#pert .edge").count() == len(found.edges)
    assert sorted(page.locator("#pert .edge text").all_text_contents()) == ["EE", "EE", "SS"]
    assert page.evaluate(FAULTS) == []
    for kind in ("dot", "mmd"):
        assert found.render(kind).count("end to end") == 2


def test_markup_in_a_name_stays_text_and_an_arrow_gives_its_reason(opened, odd):
    page = opened(odd)
    assert page.locator("h1").text_content() == ODD
    assert page.locator("img").count() == 0
    shown = "".join(page.locator("#pert .action").first.locator(".name").all_text_contents())
    assert shown.replace(" ", "") == f"1.make('{ODD}')".replace(" ", "")
    assert page.evaluate(FAULTS) == []
    page.mouse.move(*page.evaluate(MIDDLE_OF_AN_ARROW))
    assert page.locator("#tip").is_visible()
    assert page.locator("#tip").text_content().endswith(f"enables: made('{ODD}')")
    before = page.locator("#pert svg").bounding_box()["width"]
    page.click("#pert button[value=in]")
    assert page.locator("#pert svg").bounding_box()["width"] > before


def test_markup_in_a_name_stays_text_in_the_other_formats(odd):
    for chart in ("pert", "gantt"):
        titles = ElementTree.fromstring(odd.render("svg", chart)).findall(".//{*}title")
        assert titles
        assert all(ODD in title.text for title in titles)
    assert json.loads(odd.render("json"))["plan"][0] == f"make('{ODD}')"
    assert '&amp; \\"b\\"' in odd.render("dot")
    mermaid = odd.render("mmd")
    assert "<img" not in mermaid
    assert {line.count('"') for line in mermaid.splitlines()} == {0, 2}


@pytest.mark.parametrize("kind", ["svg", "html", "dot", "mmd"])
def test_an_empty_plan_can_be_drawn(kind):
    found = net(*crew_job(0))
    assert found.render(kind, "pert")
    assert found.render(kind, "gantt")


def test_a_notebook_gets_the_charts_or_else_the_text():
    assert net(*crew_job(7))._repr_html_().count("<svg") == 2
    vast = net(*crew_job(MAX_ACTIONS + 1))
    assert vast._repr_html_() is None
    with pytest.raises(satplan.UsageError, match="at most 5,000 actions"):
        vast.render("svg")


def test_the_picture_in_the_docs_is_current():
    task = satplan.load(FLASHLIGHT, FLASHLIGHT.with_name("both-faults.pl"))
    drawn = net(task, satplan.solve(task, jobs=1)).render("svg")
    assert drawn == (ROOT / "docs" / "flashlight-net.svg").read_text(encoding="utf-8")


def test_an_unknown_format_is_wrong_usage():
    found = net(satplan.files(FLASHLIGHT), FLASHLIGHT.with_name("batteries.plan"))
    with pytest.raises(satplan.UsageError, match="svg, html"):
        found.render("png")
