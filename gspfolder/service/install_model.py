"""Fetches the language model, checks it, and converts it for CTranslate2."""

import hashlib
import shutil
from pathlib import Path

from filelock import FileLock

from gspfolder import language_model
from gspfolder.errors import GspfolderError
from gspfolder.language_model import CHECKSUMS, CONVERTED, REPOSITORY, REVISION, TOKENIZER

WEIGHTS = "model.safetensors"
SHA256 = {
    TOKENIZER: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
    WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
}


def install(folder: Path, source: Path | None) -> None:
    """From the hub, or a copy of its files or of a model_dir. The model appears whole, by one rename."""
    work = folder / f"{CONVERTED}.partial"
    with FileLock(folder / f"{CONVERTED}.lock"):
        shutil.rmtree(work, ignore_errors=True)  # left by a run that was killed
        try:
            if source and language_model.is_sound(source):
                shutil.copytree(source / CONVERTED, work / CONVERTED)
            else:
                (work / CONVERTED).mkdir(parents=True)
                _convert(_verified(source or _download(work)), work / CONVERTED)
            shutil.rmtree(folder / CONVERTED, ignore_errors=True)
            (work / CONVERTED).rename(folder / CONVERTED)
        finally:
            shutil.rmtree(work, ignore_errors=True)


def _download(target: Path) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        for name in SHA256:
            hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=target, token=False)
    except Exception as error:  # the client passes on the errors of whichever transport it uses
        cause = " ".join(str(error.__cause__ or error).split())
        raise GspfolderError(
            f"Cannot fetch the language model ({cause}); run `gspfolder model` to try again, "
            "or bring a copy with `gspfolder model --from FOLDER`."
        ) from error
    return target


def _verified(source: Path) -> Path:
    for name, expected in SHA256.items():
        with (source / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                fix = f"fetch {REPOSITORY} again, at {REVISION}"
                raise GspfolderError(f"{source / name} is cut off or altered; {fix}.")
    return source


def _convert(source: Path, target: Path) -> None:
    """CTranslate2's own converter needs PyTorch, so the weights go into its description of BERT here."""
    import numpy as np
    from ctranslate2 import specs
    from safetensors.numpy import load_file

    weights = load_file(source / WEIGHTS)

    def tensors(*names: str) -> list[np.ndarray]:
        """The weight and the bias of these layers, stacked."""
        return [np.concatenate([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")]

    as_in_bert = {"pre_norm": False, "activation": specs.Activation.GELU, "layernorm_embedding": True}
    encoder = specs.TransformerEncoderSpec(num_layers=12, num_heads=12, **as_in_bert)
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights.pop("embeddings.word_embeddings.weight")
    # Every token is of the first type, so that type's vector can be added to the positions' once.
    token_type = weights["embeddings.token_type_embeddings.weight"][0]
    encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"] + token_type
    encoder.layernorm_embedding.gamma, encoder.layernorm_embedding.beta = tensors("embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        at, attention, ffn = f"encoder.layer.{number}", layer.self_attention, layer.ffn
        projections = (f"{at}.attention.self.{part}" for part in ("query", "key", "value"))
        attention.linear[0].weight, attention.linear[0].bias = tensors(*projections)
        attention.linear[1].weight, attention.linear[1].bias = tensors(f"{at}.attention.output.dense")
        attention.layer_norm.gamma, attention.layer_norm.beta = tensors(f"{at}.attention.output.LayerNorm")
        ffn.linear_0.weight, ffn.linear_0.bias = tensors(f"{at}.intermediate.dense")
        ffn.linear_1.weight, ffn.linear_1.bias = tensors(f"{at}.output.dense")
        ffn.layer_norm.gamma, ffn.layer_norm.beta = tensors(f"{at}.output.LayerNorm")
    model = specs.TransformerEncoderModelSpec(encoder)
    model.config.layer_norm_epsilon = 1e-12
    model.register_vocabulary([""] * model.get_vocabulary_size())  # it is given numbers, never pieces
    model.register_file(str(source / TOKENIZER))
    model.validate()
    model.optimize("int8")
    model.save(str(target))
    (target / CHECKSUMS).write_bytes(language_model.checksums(target))
