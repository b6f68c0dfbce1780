"""Usage: browse.py CHROMIUM PAGE [PICTURE]

Uses a report's page as a reader would, and prints what it saw as JSON.
"""

import json
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
MARKS = """() => [...document.querySelectorAll(".figure")].map((figure) => ({
    text: figure.textContent,
    colour: getComputedStyle(figure).backgroundColor,
    sign: getComputedStyle(figure, "::after").content,
}))"""


def browse(page, address, picture):
    seen = {"requests": [], "errors": [], "dialogs": []}
    page.on("request", lambda request: seen["requests"].append(request.url))
    page.on("pageerror", lambda error: seen["errors"].append(str(error)))
    page.on("console", lambda message: seen["errors"].append(message.text))
    page.on("dialog", lambda dialog: (seen["dialogs"].append(dialog.message), dialog.dismiss()))
    page.goto(address)
    seen["text"] = page.inner_text("main")
    seen["tags"] = page.evaluate(
        "[...new Set([...document.querySelectorAll('body *')].map((e) => e.localName))]"
    )
    seen["marks"] = page.evaluate(MARKS)
    seen["details"] = {}
    page.locator(".figure").last.click()
    seen["details"]["click"] = page.inner_text("#detail")
    page.locator(".remarks button").first.focus()
    for key in ["Enter", "ArrowDown", "ArrowLeft", "ArrowUp", "ArrowRight", "n"]:
        page.keyboard.press(key)
        seen["details"][key] = page.inner_text("#detail")
    if picture:
        page.locator(".remarks button").first.click()
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=picture)
    page.emulate_media(media="print")
    seen["printed"] = page.inner_text("body")
    return seen


if __name__ == "__main__":
    chromium, path, *picture = sys.argv[1:]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_page(viewport={"width": 1320, "height": 900})
        print(json.dumps(browse(page, Path(path).absolute().as_uri(), *picture or [None])))
        browser.close()
