"""gspfolder model: get the language model."""

import os
from pathlib import Path
from typing import Annotated

import typer

from gspfolder import language_model
from gspfolder.cli.context import option, optional_config
from gspfolder.cli.output import say, tell
from gspfolder.service.install_model import install


def model(
    ctx: typer.Context,
    source: Annotated[Path | None, option("FOLDER", "Take it from this copy, offline.", "--from")] = None,
) -> None:
    """Fetch the model that reads mail in any language.

    It runs on this machine, and serves all your accounts. A model that is sound is not fetched again.
    """
    folder = optional_config(ctx).model_dir
    if source or not language_model.is_sound(folder):
        tell("Converting the copy." if source else "Fetching the language model: 476 MB, of which 125 stay.")
        private = os.umask(0o022)  # it is no secret, and the service may run as another user
        try:
            install(folder, source)
        finally:
            os.umask(private)
    say(f"The language model is ready in {folder}.")


def model_advice(ctx: typer.Context) -> str | None:
    """How to get the model, unless it is sound."""
    folder = optional_config(ctx).model_dir
    return None if language_model.is_sound(folder) else language_model.advice(folder)
