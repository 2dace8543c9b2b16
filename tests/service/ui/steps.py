"""A table to work on, and what a user does on any page."""

import random
import re

from playwright.sync_api import expect

COMPILING_MILLISECONDS = 240_000
KEY = "a-key-for-the-pages-0123456789abcdef"


def loans_csv(header="months,purpose,income,risk", purposes=("car", "study", "tv"), labels=("good", "bad")):
    """Long loans and loans for the first purpose go bad more often. Income tells nothing."""
    rng, lines = random.Random(0), [header]
    for _ in range(400):
        months, purpose = rng.randrange(6, 49, 6), rng.choice(purposes)
        bad = rng.random() < 0.04 + 0.5 * (months > 24) + 0.35 * (purpose == purposes[0])
        lines.append(f"{months},{purpose},{rng.randrange(1000, 9000)},{labels[bad]}")
    return "\n".join(lines).encode()


def file(content, name="loans.csv"):
    return {"name": name, "mimeType": "text/csv", "buffer": content}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def submit(page, name):
    with page.expect_navigation():
        press(page, name)


def follow(page, name):
    with page.expect_navigation(timeout=COMPILING_MILLISECONDS):
        page.get_by_role("link", name=name, exact=True).click()


def read_the_model(page):
    """From a training job's page, once the job has ended. Returns the model's id."""
    page.get_by_role("link", name="Read the model").wait_for(timeout=COMPILING_MILLISECONDS)
    follow(page, "Read the model")
    return id_in(page)


def unfold(page, summary):
    page.locator("summary", has_text=summary).first.click()


def download(page, role, name):
    with page.expect_download() as started:
        page.get_by_role(role, name=name, exact=True).click()
    return started.value.path().read_text(encoding="utf-8")


def id_in(page):
    return page.url.partition("?")[0].rpartition("/")[2]


def says(page, text):
    expect(page.locator("main")).to_contain_text(text, use_inner_text=True)


def refuses(within, label, text):
    """The message is tied to the control, which is shown and has the focus."""
    control = within.get_by_label(label, exact=True)
    expect(control).to_have_accessible_description(re.compile(re.escape(text)))
    expect(control).to_be_focused()


def complains(page, text):
    expect(page.get_by_role("alert")).to_contain_text(text)
