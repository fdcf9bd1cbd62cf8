# shellcheck shell=bash
# The browser in which the HTML report is tested.
command -v chromium >/dev/null || apt_install chromium
