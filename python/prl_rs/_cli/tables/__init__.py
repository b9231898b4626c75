"""Files with named columns. They need the `cli` extra, so the commands import these late."""

from prl_rs import _checks

_checks.extra("pyarrow", "cli")
