import os
import threading
import time


def end_with_parent() -> None:
    """Make this process exit once its parent is killed. It would otherwise wait, or go on working, for ever."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
