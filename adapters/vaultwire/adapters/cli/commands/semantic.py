"""`vaultwire semantic`: turns semantic search on and off."""

import click

from vaultwire.adapters.cli.options import locate_chosen_vault, shared_options
from vaultwire.adapters.cli.terminal import print_result
from vaultwire.ops import models


@click.group()
def semantic() -> None:
    """Turn semantic search, which finds notes by meaning, on or off. It needs the `semantic` extra."""


@semantic.command(params=[click.Argument(["model"], default=models.DEFAULT_MODEL), *shared_options()])
def enable(model: str) -> None:
    """Use an ONNX embedding MODEL: a folder, or a name on Hugging Face, which is downloaded.

    The default is Xenova/all-MiniLM-L6-v2, for English.
    """
    folder = str(models.enable_model(locate_chosen_vault(), model))
    message = f"Recall now uses {folder}.\nNotes are embedded in the background; `vaultwire status` shows the progress."
    print_result({"model": folder}, message)


@semantic.command(params=shared_options())
def disable() -> None:
    """Turn semantic search off, and search by keywords only."""
    models.set_model(locate_chosen_vault(), "")
    print_result({"model": None}, "Recall now uses keywords only.")
