"""Two addresses that the manual promises. What they name lives in `workspace` and `cli`."""
