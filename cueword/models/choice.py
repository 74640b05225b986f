from cueword.models.distributions import Distribution as Choice  # noqa: F401
