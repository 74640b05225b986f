import typer

from cueword.cli import options


def chat(
    context: typer.Context,
    models: options.Bundles,
    beam: options.Beam = None,
    n_best: options.NBest = 1,
    cue: options.Cue = None,
    min_length: options.MinLength = None,
    banned_words: options.Ban = None,
    sampling: options.Sample = None,
    top_k: options.TopK = None,
    top_p: options.TopP = None,
    temperature: options.Temperature = None,
    seed: options.Seed = None,
    distinct_openings: options.DistinctOpenings = None,
    device: options.Device = "auto",
) -> None:
    """Type posts and read each system's responses. /cue WORD makes CWDSV answer again, saying WORD."""
    from cueword.cli.chat_session import Chat
    from cueword.systems.loading import load_systems

    Chat(load_systems(models, device), options.given_choices(context)).run()
