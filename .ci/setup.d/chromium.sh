# shellcheck shell=bash
# The browser in which the HTML report and `ui` are tested.
command -v chromium >/dev/null || apt_install chromium
