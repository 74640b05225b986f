from typing import Annotated

import typer

from cueword.cli import options


def serve(
    models: options.Bundles,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in, with no password.")] = "127.0.0.1",
    queue: Annotated[int, typer.Option(min=64, help="The most posts that may wait; more get 503.")] = 512,
    device: options.Device = "auto",
    plugins: options.Plugins = None,
) -> None:
    """Serve a web page, and POST /respond with {"posts": [...]}."""
    from cueword.server.listening import serve

    serve(models, host, port, queue, device, plugins)
