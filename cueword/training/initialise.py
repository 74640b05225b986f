"""Where a model's weights start: another model's weights, or word vectors."""

from pathlib import Path

import pyarrow as pa
import torch
from safetensors.torch import load_file
from torch import Tensor

from cueword.core.errors import CuewordError
from cueword.core.tables import read_table
from cueword.models.batch import Examples
from cueword.models.methods.base import Method
from cueword.models.storage import WEIGHTS

_VECTOR_STD = 0.25  # features are at most 1, so smaller vectors cannot give confident logits until they have grown


def initialise(model: Method, examples: Examples, start: Path) -> None:
    """Whatever the folder `start` has nothing for stays random."""
    model.init_biases(examples)
    if (start / WEIGHTS).exists():
        _inherit(model, load_file(start / WEIGHTS))
    else:
        table = read_table(start / "embeddings.parquet")
        vectors = _standardised(table["vector"], model.settings.embedding)
        model.embedding.weight.data[table["id"].to_pylist(), : vectors.shape[1]] = vectors


def _inherit(model: Method, weights: dict[str, Tensor]) -> None:
    """A head may be left behind, but the backbone must come whole."""
    own = model.state_dict()
    for name, weight in weights.items():
        if own[name].shape != weight.shape if name in own else name.startswith("backbone."):
            raise CuewordError(f"init_from: {name} of that model does not fit this one. Give both the same settings")
    model.load_state_dict(weights, strict=False)


def _standardised(column: pa.ChunkedArray, width: int) -> Tensor:
    """Centred, since what all vectors share tells no words apart, and on one scale whatever their source."""
    vectors = torch.tensor(column.combine_chunks().flatten().to_numpy()).view(len(column), -1)
    vectors -= vectors.mean(0)
    if vectors.shape[1] > width:  # the principal components keep the most
        vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:width].T
    return vectors * _VECTOR_STD / vectors.std(correction=0).clamp(min=1e-12)
