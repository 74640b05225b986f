"""The Prefect flows of this workspace. `python -m pipelines --help` lists them."""

from cueword.flows.environment import set_defaults

set_defaults()  # no telemetry; it must come before Prefect is imported
