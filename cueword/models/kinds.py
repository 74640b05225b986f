from cueword.models.storage import WEIGHTS, load_model, save_tensors  # noqa: F401
