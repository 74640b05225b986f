from typing import Annotated

import typer


def upgrade(
    keep_weights: Annotated[
        bool, typer.Option("--keep-weights", help="Go on with the trained systems, instead of training them again.")
    ] = False,
    new_test_set: Annotated[
        bool, typer.Option("--new-test-set", help="Draw the held-out posts anew, instead of keeping them.")
    ] = False,
) -> None:
    """Move this workspace to the installed version of cueword. Your values, comments, data and edits are kept."""
    from cueword.workspace.upgrade import upgrade

    for line in upgrade(keep_weights, new_test_set):
        print(line)
