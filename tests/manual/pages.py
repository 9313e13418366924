"""Prints what the manual gets wrong: `pages.py links TOP`, or `pages.py commands TOP TARN`."""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        yield link, target.exists() and (not anchor or anchor in anchors(target))


@cache
def help_of(subcommand):
    done = subprocess.run([sys.argv[3], subcommand, "--help"], capture_output=True, text=True)
    return done.stdout.replace(",", " ").split() if done.returncode == 0 else None


def commands(page):
    """Those in backticks, and those that start a line of an example."""
    text = page.read_text()
    examples = re.findall(r"^```(?:sh|console)\n(.*?)^```", text, flags=re.M | re.S)
    lines = re.findall(r"`tarn ([a-z][^`]*)`", prose(page))
    lines += re.findall(r"^    (?:\$ )?tarn ([a-z].*)", text, flags=re.M)
    lines += re.findall(r"^(?:\$ )?tarn ([a-z].*)", "".join(examples), flags=re.M)
    for line in lines:
        subcommand, *words = re.split(r" -- | [#|&]", line)[0].split()
        known = help_of(subcommand)
        options = [word for word in words if re.match(r"--?[a-z]", word)]
        yield f"tarn {line}", known is not None and all(option in known for option in options)


top = Path(sys.argv[2])
check = {"links": links, "commands": commands}[sys.argv[1]]
found = [
    (page, *each) for page in [top / "README.md", *top.glob("docs/*.md")] for each in check(page)
]
assert len(found) > 50
for page, text, is_right in found:
    if not is_right:
        print(f"{page.name}: {text}")
