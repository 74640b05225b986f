"""Runs a Great Expectations suite, and stops the stage with a readable reason if it fails."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import great_expectations as gx
import great_expectations.expectations as gxe
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations.expectation import Expectation

from cueword.core.errors import CuewordError

Summary = list[dict[str, Any]]  # {"table", "rows", "checks"} for each table that passed


class ContractError(CuewordError):
    pass


def enforce(table: str, facts: pd.DataFrame, expectations: Sequence[Expectation]) -> Summary:
    """Check `facts`, scalar columns derived from a table, and list what was checked.

    Lists are never checked directly: length expectations are silently wrong on them. Most
    expectations pass on an empty table and on nulls, so every suite refuses those too.
    """
    suite = [
        gxe.ExpectTableRowCountToBeBetween(min_value=1, description="the table has rows"),
        *expectations,
        holds("complete", "no value is missing"),
    ]
    facts = facts.reset_index(drop=True).assign(complete=lambda frame: frame.notna().all(axis="columns"))
    results = _validate(facts, suite)
    if faults := sorted(_describe(result) for result in results if not result.success):
        raise ContractError("\n  ".join([f"{table} failed validation. It must hold that:", *faults]))
    return [{"table": table, "rows": len(facts), "checks": sorted(str(each.description) for each in suite)}]


def gathered(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The facts of a table that was read in batches."""
    return pd.concat(list(frames) or [pd.DataFrame()], ignore_index=True)


def holds(column: str, description: str) -> Expectation:
    """Expect a column of booleans to be true in every row."""
    return gxe.ExpectColumnValuesToBeInSet(column=column, value_set=[True], description=description)


def between(column: str, low: float | None, high: float | None, description: str) -> Expectation:
    return gxe.ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high, description=description)


def unique(column: str, description: str) -> Expectation:
    return gxe.ExpectColumnValuesToBeUnique(column=column, description=description)


def has_rows(count: int, description: str) -> Expectation:
    return gxe.ExpectTableRowCountToEqual(value=count, description=f"{description} ({count:,})")


def require_schema(table: str, path: Path, schema: pa.Schema) -> None:
    """Facts cannot be derived from a table with other columns, so this check comes first."""
    if not (found := pq.read_schema(path)).equals(schema):
        columns = [", ".join(f"{field.name} ({field.type})" for field in each) for each in (schema, found)]
        raise ContractError(f"{table} failed validation. Its columns must be {columns[0]}, not {columns[1]}")


def _validate(facts: pd.DataFrame, expectations: list[Expectation]) -> list[Any]:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    frames = context.data_sources.add_pandas("stage").add_dataframe_asset("facts")
    batch = frames.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": facts})
    suite = gx.ExpectationSuite(name="contract", expectations=expectations)
    return list(batch.validate(suite, result_format="SUMMARY").results)


def _describe(result: Any) -> str:
    """Rows are named by number only: messages reach logs, and corpora are private."""
    found = result.result
    if rows := found.get("partial_unexpected_index_list"):
        detail = (
            f"broken in {found['unexpected_count']:,} of {found['element_count']:,} rows, first in row {rows[0] + 1}"
        )
    elif "observed_value" in found:
        detail = f"found {found['observed_value']}"
    else:
        detail = "could not be checked"
    return f"- {result.expectation_config.description}: {detail}"
