"""`browser.py CHECK PAGE` opens a report in headless Chromium, at a laptop's size, and uses it.

Whatever the check, the console must stay empty and the page must ask for nothing but itself.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

MARKUP = "</script><img src=x onerror=alert(1)><!--"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def focused(self):
        return self.driver.switch_to.active_element

    def tab_to(self, selector):
        for _ in range(300):
            if self.driver.execute_script(
                "return document.activeElement.matches(arguments[0])", selector
            ):
                return
            self.press(Keys.TAB)
        raise AssertionError(f"Tab never reaches {selector}")

    def pixels(self, canvas):
        return self.driver.execute_script("return arguments[0].toDataURL()", self.find(canvas))

    def pointer_at(self, canvas, across, down=0.5):
        """The position is a fraction of the canvas."""
        element = self.find(canvas)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        x, y = (across - 0.5) * element.size["width"], (down - 0.5) * element.size["height"]
        return ActionChains(self.driver).move_to_element_with_offset(element, int(x), int(y))

    def boxes(self):
        """The account's, each as its label and its size."""
        texts = self.texts("#account-tree button > *")
        return list(zip(texts[::2], texts[1::2], strict=True))

    def has_drawn(self, canvas, colour):
        script = """
            const [canvas, name] = arguments, {width, height} = canvas;
            const copy = new OffscreenCanvas(width, height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            copy.fillStyle = getComputedStyle(canvas).getPropertyValue(name);
            copy.fillRect(0, 0, 1, 1);
            const pixels = new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer);
            return pixels.includes(pixels[0], 1);"""
        return self.driver.execute_script(script, self.find(canvas), colour)

    def frames(self):
        return [text.replace(" · ", " ") for text in self.texts("#flame button")]


def tour(page):
    """Every control of any report works."""
    for group in "#measures", "#tabs":
        for index in range(len(page.all(f"{group} button"))):
            page.all(f"{group} button")[index].click()
            assert page.texts("#table tbody tr")
            for button in page.all("#table td button")[:1] + page.all("#table th button")[:1]:
                page.driver.execute_script("arguments[0].click()", button)
    for control in "#all-frames", "#sites-first", "#zoom-in", "#zoom-out", "#zoom-peak", "#theme":
        page.find(control).click()
    for canvas in "#timeline", "#map":
        page.pointer_at(canvas, 0.9, 0.85).click().perform()
    for button in page.all("#largest button")[:1]:
        button.click()
        page.press(Keys.ESCAPE)
    for legend in "#account-legend span:nth-child(2)", "#legend button", "#map-legend > span":
        assert len(set(page.texts(legend))) == len(page.texts(legend)), page.texts(legend)
    assert page.frames()
    script = "const e = document.documentElement; return e.scrollWidth <= e.clientWidth"
    assert page.driver.execute_script(script), "the page is wider than the window"


def keyboard(page):
    assert page.text("#readout").endswith("68.0 MiB live, the peak")
    page.tab_to("#timeline")
    whole = page.pixels("#timeline")
    page.press("+", "+")
    assert page.pixels("#timeline") != whole
    page.press("0")
    assert page.pixels("#timeline") == whole

    page.press(*[Keys.LEFT] * 50)
    assert page.text("#measures [aria-pressed=true]") == "At the chosen moment"
    assert "rememberapp.py:7 19.0 MiB" in page.frames(), page.frames()
    page.press("p", Keys.TAB, Keys.UP)
    assert "f32[512,512], 8.00 MiB · load app.py:5" in page.text("#readout")

    page.tab_to("#flame button")
    page.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert page.focused().get_attribute("aria-label") == "sort /srv/app.py:8 16.0 MiB, 24%"
    assert len(page.frames()) == 3
    page.press(Keys.ESCAPE)
    assert len(page.frames()) == 6

    page.tab_to("#table th:nth-child(4) button")
    page.press(Keys.ENTER)
    assert page.texts("#table tbody tr:first-child td")[0:4:3] == ["forwardapp.py:6", "160 MiB"]
    page.press("/", "rememb")
    assert len(page.texts("#table tbody tr")) == 1
    page.tab_to("#table td button")
    page.press(Keys.ENTER)
    assert page.texts(".detail li") == ["remember/srv/app.py:7", "main/srv/app.py:4"]


def pointer(page):
    page.pointer_at("#map", 0.5, 0.88).perform()
    assert page.text("#tip").startswith("f32[512,512], 8.00 MiB"), page.text("#tip")
    whole = page.pixels("#map")
    page.pointer_at("#timeline", 0.2).click_and_hold().move_by_offset(200, 0).release().perform()
    assert page.pixels("#map") != whole
    page.find("#zoom-all").click()
    assert page.pixels("#map") == whole
    page.pointer_at("#timeline", 0.06).click().perform()
    assert page.frames()[0] == "all8.00 MiB", page.frames()


def findings(page):
    assert "to fix" in page.text("#findings h2")
    assert "remember" in page.find(".finding.problem").text
    assert page.find("#findings").location["y"] < page.find("#tiles").location["y"]
    page.find(".finding.problem button").click()
    assert page.texts("#table td button") == ["rememberapp.py:7"]

    page.find("#search").clear()
    page.find("#tabs [value=cycles]").click()
    assert len(page.texts("#table tbody tr")) == 40
    page.all("#table td button")[9].click()
    assert page.focused().get_attribute("id") == "timeline"
    assert page.text("#readout").endswith(": 22.0 MiB live"), page.text("#readout")


def themes(page):
    def background():
        return page.find("body").value_of_css_property("background-color")

    light, drawn = background(), page.pixels("#timeline")
    feature = {"name": "prefers-color-scheme", "value": "dark"}
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})
    page.driver.refresh()
    assert background() != light
    assert page.pixels("#timeline") != drawn
    page.find("#theme").click()
    assert (background(), page.pixels("#timeline")) == (light, drawn)


def names(page):
    assert page.text("#command").endswith(
        r"\x0ac\x1b[2J\xe2\x80\xae  @SUM(1) @DATA@ $& \ \xff\xed\xa0\x80"
    )
    assert any(text.startswith(MARKUP) for text in page.texts("#table td"))
    assert any(text.startswith(MARKUP) for text in page.frames())
    tour(page)
    assert not page.all("img")
    assert len(page.all("script")) == 2


def processes(page):
    assert page.text("#about").startswith("pid 21 ")
    page.tab_to("#process")
    page.press(Keys.DOWN)
    assert page.frames()[0] == "all20.0 MiB"
    page.press(Keys.END)
    assert page.frames()[0] == "all278 MiB"
    assert not page.find("#timeline").is_displayed()
    page.find("#tabs [value=processes]").click()
    page.all("#table td button")[2].click()
    assert page.text("#about").startswith("pid 19 ")


def thinned(page):
    assert "brief buffers" in page.text("#thinned")
    page.pointer_at("#timeline", 0.2).click().perform()
    before = page.text("#readout")
    assert before.split(": ")[1].startswith(page.frames()[0].removeprefix("all"))
    page.press(Keys.RIGHT)
    assert page.text("#readout") != before
    tour(page)


def domains(page):
    assert "cannot rule out a leak" in page.text("#findings")
    assert "nothing to fix" not in page.text("#findings")
    assert len(page.texts("#table tbody tr")) == 1, "the sites are those of routed buffers"
    page.find("#tabs [value=domains]").click()
    sampled = "mallocsmall blocks · estimated from samples"
    assert [page.texts(f"#table tbody tr:nth-child({row}) td") for row in (1, 2, 3)] == [
        ["gpudevice 1", "8.00 MiB", "8.00 MiB", "0 B", "1", "8.00 MiB"],
        [f"{MARKUP}arena", "3.00 MiB", "3.00 MiB", "3.00 MiB", "2", "3.00 MiB"],
        [sampled, "3.00 MiB", "3.00 MiB", "0 B", "24,576", "2.00 MiB"],
    ], page.texts("#table td")
    assert not page.all("img")

    page.press("/", "estimated")
    (button,) = page.all("#table td button")
    button.click()
    assert page.texts(".detail li") == [
        "app+0x50~2.00 MiB at the peak, ~2.00 MiB in ~8,192 allocations, ~2.00 MiB never freed",
        "app+0x40~1.00 MiB at the peak, ~1.00 MiB in ~16,384 allocations, ~0 B never freed",
    ], page.texts(".detail li")


def domains_only(page):
    assert "cannot rule out a leak" in page.text("#findings h2")
    assert not page.all(".healthy")
    assert "No buffer was recorded" not in page.text("#notes")
    assert page.text("#tabs [aria-pressed=true]") == "Domains"
    assert page.texts("#table td button") == ["tensorsarena"]


def account_timeline(page):
    tops = [page.find(part).location["y"] for part in ("#findings", "#account", "#tiles")]
    assert tops == sorted(tops)
    at_peak = "After 7.90 s, at the peak: 426 MiB, 42% of the limit of 1.00 GiB"
    assert page.text("#account-readout") == at_peak
    assert page.texts("#account-legend li") == [
        "unexplained6.00 MiB1%",
        "idle~10.0 MiB2%",
        "buffers48.0 MiB11%",
        "small blocks~188 MiB44%",
        "mappings16.0 MiB4%",
        "stacks8.00 MiB2%",
        "mapped files150 MiB35%",
    ], page.texts("#account-legend li")
    for _ in "light", "dark":
        for colour in "--kind-small_blocks", "--kind-files", "--kind-unexplained", "--spills":
            assert page.has_drawn("#account-timeline", colour), colour
        assert not page.has_drawn("#account-timeline", "--kind-copied")
        page.find("#theme").click()

    page.pointer_at("#account-timeline", 0.1).perform()
    assert page.texts("#tip div")[0] == "314 MiB after 900 ms", page.text("#tip")
    assert "~76.0 MiB small blocks" in page.texts("#tip div")
    page.pointer_at("#account-timeline", 0.1).click().perform()
    assert page.boxes()[0] == ("container", "314 MiB")
    page.press(Keys.RIGHT)
    assert "small blocks~92.0 MiB28%" in page.texts("#account-legend li")
    page.press(Keys.END, Keys.RIGHT)
    assert page.text("#account-readout").startswith("After 8.90 s: 298 MiB")
    page.press("p")
    assert page.text("#account-readout") == at_peak


def account_tree(page):
    assert page.boxes()[:8] == [
        ("container", "426 MiB"),
        ("▲ small blocks", "~188 MiB"),
        ("▲ app.py", "~128 MiB"),
        ("▲ remember (app.py:6)", "~128 MiB"),
        ("a/util.py", "~40.0 MiB"),
        ("parse (util.py:7)", "~40.0 MiB"),
        ("b/util.py", "~20.0 MiB"),
        ("split (util.py:8)", "~20.0 MiB"),
    ], page.boxes()
    assert {("one/libm.so", "30.0 MiB"), (MARKUP, "48.0 MiB")} < set(page.boxes())
    assert not page.all("img")
    assert page.texts("#largest li")[:2] == [
        "~128 MiB ± 53.9 MiB▲ remember (app.py:6)small blocks",
        "100 MiBw.ggufmapped files, weights",
    ], page.texts("#largest li")
    assert page.texts("#growing li") == ["~32.0 MiB▲ remember (app.py:6)small blocks"]

    page.tab_to("#account-tree button")
    page.press(Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert page.focused().get_attribute("aria-label") == "mapped files 150 MiB, 35%"
    assert page.text("#largest-title") == "Largest owners in mapped files"
    assert len(page.texts("#largest li")) == 3
    page.find("#account-timeline").send_keys(Keys.HOME)
    assert page.boxes()[:2] == [("container", "314 MiB"), ("mapped files", "150 MiB")], (
        "still zoomed"
    )
    page.find("#growing button").click()
    assert page.focused().get_attribute("aria-label") == (
        "remember (app.py:6) /srv/app.py:6 ~128 MiB ± 53.9 MiB, 30% grew by ~32.0 MiB in 2.00 s"
    )
    page.press(Keys.ESCAPE)
    assert page.focused().get_attribute("aria-label") == "container 426 MiB, 100%"

    page.find("#tabs [value=owners]").click()
    page.press("/", "a/util")
    assert page.texts("#table td")[1:] == ["~40.0 MiB", "± 34.5 MiB", "0 B"], page.texts(
        "#table td"
    )
    page.find("#table td button").click()
    assert page.texts(".detail li") == ["parse/srv/a/util.py:7", "main/srv/app.py:4"]


def coverage(page):
    def covered():
        return [label.text for label in page.all(".covers") if label.is_displayed()]

    container = "the container's charge, with 2 processes (1, 2)"
    alone, both = "process 1 alone, of 2", "all 2 processes"
    assert covered() == [container, *[alone] * 5], covered()
    assert len([chart for chart in page.all("canvas") if chart.is_displayed()]) == 4
    page.find("#tabs [value=domains]").click()
    assert covered()[-1] == both
    page.find("#tabs [value=owners]").click()
    page.find("#process").send_keys(Keys.END)
    assert covered() == [container, both, alone, container], covered()


def crowded(page):
    assert page.text("#account-covers") == "the PSS of 1 process (1)"
    assert not page.has_drawn("#account-timeline", "--spills"), "there is no limit"
    sizes = dict(page.boxes())
    assert sizes["mapped files"] == "2.93 GiB", sizes
    assert "(smaller owners)" in sizes


def account_sample(page):
    assert page.text("#account-covers") == "the RSS of the largest process alone"
    assert "no readings" in page.text("#account-readout")
    assert not page.find("#account-timeline").is_displayed()
    assert page.boxes()[0] == ("process", "64.0 MiB")


def namesakes(page):
    assert page.texts("#map-legend > span") == [
        "<lambda> util.py:9",
        "pad b/util.py:9",
        "pad a/util.py:9",
    ], page.texts("#map-legend > span")


def workers(page):
    assert "4 processes" in page.text("#account-covers"), page.text("#account-covers")
    assert {"mapped files", "small blocks", "Python objects", "copied pages"} < set(
        page.texts("#account-legend span")
    )
    assert any("gunicorn_app.py" in label for label, _ in page.boxes()), page.boxes()
    tour(page)


def empty(page):
    assert "cannot account for all memory" in page.text("#account")
    assert "No buffer was recorded" in page.text("#notes")


def inspection(page):
    assert "<img src=x onerror=alert(1)><!--" in page.text("#command")
    assert any("model.safetensors" in label for label, _ in page.boxes())
    assert "tarn run" in page.text("#notes")
    assert not page.find("#time").is_displayed()
    page.find("#search").send_keys("safetensors")
    assert len(page.all("#table tbody tr")) == 1


def devices(page):
    assert page.text(".device p") == "110 MiB of 4.00 GiB at most."
    assert page.texts(".device td:nth-child(2)") == ["96.0 MiB", "14.0 MiB", "~300 MiB"]
    assert "load_weights" in page.text(".device td")
    whole, *parts = (bar.size["width"] for bar in page.all(".device-bar, .device-bar span"))
    assert abs(sum(parts) / whole - 410 / 4096) < 0.01


def open_browser():
    options = webdriver.ChromeOptions()
    options.add_argument("--headless=new")
    options.add_argument("--window-size=1366,768")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium's sandbox does not run as root.
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def requests_of(driver, address):
    events = [json.loads(entry["message"])["message"] for entry in driver.get_log("performance")]
    sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    return {request["request"]["url"] for request in sent if request["documentURL"] == address}


if __name__ == "__main__":
    check, address = globals()[sys.argv[1]], Path(sys.argv[2]).resolve().as_uri()
    with open_browser() as browser:
        browser.get(address)
        check(Page(browser))
        assert not (console := browser.get_log("browser")), console
        assert (asked := requests_of(browser, address)) == {address}, asked
