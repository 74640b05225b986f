from cueword.models.methods.base import Latest, Stage, State  # noqa: F401
from cueword.models.methods.base import Method as Seq2Seq  # noqa: F401
