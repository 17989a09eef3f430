"""The manual's pages and their examples."""

import re
from pathlib import Path

PAGES = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", Path(page).read_text(), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]
