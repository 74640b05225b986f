"""Faults that a user can mend. They fail a run with their message, and no traceback."""

import logging


class FlowError(Exception):
    """Its message names the cause and, where there is one, the remedy."""


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and isinstance(record.exc_info[1], FlowError):
        record.exc_info = None
    return True


for _name in ("prefect.flow_runs", "prefect.task_runs", "prefect.engine"):
    logging.getLogger(_name).addFilter(_without_traceback)
