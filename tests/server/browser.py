"""Finds the Chromium that tests the page. Run as a script, it installs one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

NAMES = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
]


def find_chromium(playwright):
    return next(filter(None, map(shutil.which, [*NAMES, playwright.chromium.executable_path])), None)


def install():
    debian = Path("/etc/os-release").exists() and "\nID=debian" in Path("/etc/os-release").read_text(encoding="utf-8")
    if debian and os.geteuid() == 0:  # a container, most likely, which also lacks the libraries that a download needs
        subprocess.run(["apt-get", "update", "--quiet"], check=False)
        command = ["apt-get", "install", "--yes", "--quiet", "--no-install-recommends", "chromium"]
    else:
        command = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    return subprocess.run(command, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, check=False).returncode


if __name__ == "__main__":
    with sync_playwright() as playwright:
        found = find_chromium(playwright)
    sys.exit(0 if found else install())
