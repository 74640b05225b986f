"""A folder of weights, a bundle or responses is the first seed's, and holds each later seed's in seeds/N/."""

from pathlib import Path

SEEDS = "seeds"


def seed_folder(first: Path, seed: int | None) -> Path:
    """None is the first seed."""
    return first if seed is None else first / SEEDS / str(seed)


def later_seeds(first: Path) -> dict[int, Path]:
    return dict(sorted((int(path.name), path) for path in (first / SEEDS).glob("*") if path.name.isdecimal()))
