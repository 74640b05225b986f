from cueword.workspace.diff import diff

__all__ = ["diff"]
