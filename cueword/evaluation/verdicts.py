"""What a tested change may be called, in a diff and in a sweep."""

from collections.abc import Mapping, Sequence

from cueword.evaluation.origins import DOUBTS
from cueword.evaluation.significance import Result, correct


def decide(
    changes: Sequence[Result],
    families: Mapping[str, str],
    aside: Mapping[str, str],
    alpha: float,
    posts: int,
    min_posts: int,
) -> None:
    """Correct the tests, each metric by itself unless `families` joins it with others, and give each its verdict.

    `aside` has the reason of each metric that decides none.
    """
    tested = [change for change in changes if "p" in change]
    correct((families.get(change["metric"], change["metric"]), change) for change in tested)
    too_few = f"{posts:,} posts are too few to rank systems. To settle it, hold out {min_posts:,} or more"
    for change in tested:
        significant = change["p_adjusted"] <= alpha
        reason = DOUBTS.get(change.get("doubt", ""))
        if significant and change["better"] != "neither":
            reason = reason or aside.get(change["metric"]) or (too_few if posts < min_posts else None)
        if significant and not reason and change["delta_low"] <= 0 <= change["delta_high"]:
            reason = "its interval includes zero, although its p-value is small"
        if reason:
            change |= {"verdict": "not established", "reason": reason}
        elif not significant:
            change["verdict"] = "not significant" if change["delta"] else "unchanged"
        else:
            moved = "higher" if change["delta"] > 0 else "lower"
            ranked = "better" if moved == change["better"] else "worse"
            change["verdict"] = moved if change["better"] == "neither" else ranked
