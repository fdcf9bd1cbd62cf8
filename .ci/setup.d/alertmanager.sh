# shellcheck shell=bash
# The Alertmanager that tail's alerts are tested against. The test starts it, on loopback.
command -v prometheus-alertmanager >/dev/null || apt_install prometheus-alertmanager
