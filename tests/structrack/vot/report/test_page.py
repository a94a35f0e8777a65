"""comparison.html in Chromium, opened from a copy of its folder, with no network."""

import shutil
from urllib.parse import urlparse
from urllib.request import url2pathname

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs Chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, report, tmp_path):
    folder = shutil.copytree(report, tmp_path / "é #1")
    page, faults, requests = browser.new_page(offline=True), [], []
    for event in ("pageerror", "dialog", "console", "requestfailed"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "comparison.html").as_uri())
    yield page
    page.close()
    assert not faults
    assert all(address.startswith(folder.as_uri()) for address in requests)


def section(page, experiment="unsupervised"):
    return page.locator("section", has=page.get_by_text(f"Experiment: {experiment}"))


def rows(part, selector="table.sequences tbody tr"):
    return [
        [" | ".join(text.splitlines()) for text in row.locator("th, td").all_inner_texts()]
        for row in part.locator(selector).all()
    ]


def click(part, name):
    part.get_by_role("button", name=name).click()


def extent(plot, name):
    """The first and last frame that a mark covers."""
    box = plot.locator(f"path.{name}").evaluate("p => [p.getBBox().x, p.getBBox().width]")
    return box[0] + 0.5, sum(box) - 0.5


def test_the_table_has_differences_from_any_baseline_and_sorts(page, awkward):
    part = section(page)
    part.get_by_label("Measure").select_option("Precision at 20 px")
    assert rows(part) == [
        [awkward, "40", "1.000", "1.000 | 0.000", "1.000"],
        ["s2", "40", "0.625", "0.250 | -0.750", "1.000"],
        ["s10", "40", "0.848", "0.697 | -0.303", "1.000"],  # 23 of the 33 frames with a truth
    ]
    overall = "0.649 | -0.351 | -0.750 to 0.000 | 0 higher, 2 lower"
    assert rows(part, "tr.overall")[0][3] == overall
    for order in (["s2", "s10", awkward], [awkward, "s10", "s2"]):
        click(part, "drifts")
        assert [row[0] for row in rows(part)] == order

    part.get_by_label("Baseline").select_option("drifts")
    click(part, "holds")
    assert [row[4] for row in rows(part)] == ["1.000 | 0.000", "1.000 | +0.303", "1.000 | +0.750"]
    assert "+0.351 | 0.000 to 0.750" in rows(part, "tr.overall")[0][4]
    expect(part.get_by_text("Difference from drifts")).to_be_visible()
    expect(part.get_by_text("Difference from holds")).to_be_hidden()
    part.get_by_label("Sort by").select_option("Score")
    assert [row[0] for row in rows(part)] == ["s2", "s10", awkward]  # a tie, in the dataset's order


def test_a_sequence_shows_failures_absences_and_where_the_target_was_lost(page):
    click(section(page), "s10")
    drifts, holds = (page.locator("article").nth(place) for place in (0, 1))
    expect(drifts).to_contain_text("Failures: 1")
    expect(holds).to_contain_text("Failures: 0")
    marks = {"failure": (31, 40), "absent": (21, 25), "unannotated": (3, 4)}
    assert {name: extent(drifts, name) for name in marks} == marks
    assert extent(holds, "reported") == (21, 25)
    plot = drifts.locator("svg")
    for frame, values in {30: "1.000, confidence 0.750", 31: "0.000, confidence 0.250"}.items():
        plot.hover(position={"x": plot.bounding_box()["width"] * (frame - 0.5) / 40, "y": 9})
        expect(drifts.locator("output")).to_have_text(f"Frame {frame}: overlap {values}")

    expect(holds.locator("figure")).to_have_count(0)
    expect(drifts.locator("figcaption")).to_have_text("Frame 31, lost until 40")
    expect(drifts.locator("img")).to_have_js_property("naturalWidth", 320)
    address = urlparse(drifts.locator("img").evaluate("image => image.src"))
    picture = cv2.imdecode(np.fromfile(url2pathname(address.path), np.uint8), 1).astype(int)
    assert np.median(picture) == pytest.approx(5 * 31, abs=1)
    truth, answer = (
        np.argwhere(flags) for flags in (picture.min(2) > 225, np.ptp(picture, axis=2) > 120)
    )
    side = np.ptp(truth[:, 0]) - 2  # of 40 px in the frame
    np.testing.assert_allclose(answer.mean(0) - truth.mean(0), (0, 1.5 * side), atol=4)


def test_names_stay_text_and_the_buttons_follow_the_tables_order(page, awkward):
    click(section(page), "s2")
    dialog = page.get_by_role("dialog")
    click(dialog, "Previous")
    expect(dialog.locator("h2")).to_have_text(awkward)
    expect(dialog.locator("article")).to_have_count(2)
    expect(dialog.get_by_role("button", name="Previous")).to_be_disabled()
    expect(page.locator("img:not(.plot)")).to_have_count(0)
    click(dialog, "Close")
    expect(dialog).to_be_hidden()
    assert page.locator("img.plot").evaluate_all("all => all.every(i => i.naturalWidth > 300)")


def test_restarts_and_backward_runs_are_shown_at_their_frames(page):
    dialog = page.get_by_role("dialog")
    click(section(page, "baseline"), "s2")
    expect(dialog.locator("figcaption")).to_have_text("Frame 7")
    assert (extent(dialog, "failure"), extent(dialog, "restart")) == ((7, 7), (12.5, 11.5))
    page.keyboard.press("Escape")

    click(section(page, "multistart"), "s2")
    expect(dialog.locator("article")).to_contain_text("Failures: 0")
    dialog.get_by_label("Run").select_option("Backward from frame 40")
    expect(dialog.locator("figcaption")).to_have_text("Frame 30, lost until 1")
    assert extent(dialog, "failure") == (1, 30)
