import torch

from cueword.errors import CuewordError


def choose_device(name: str = "auto") -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise CuewordError(f"the device must be auto, cpu or cuda, not {name!r}")
    if name == "cuda" and not torch.cuda.is_available():
        raise CuewordError("the device is cuda, but torch finds no GPU here. Set runtime.device to cpu to do without")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")
