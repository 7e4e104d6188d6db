"""The parameters of the method: the config file's optional [engine] table."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

MAX_FOLDERS = 30  # unless the config file says otherwise
MAX_K = 1_000
MAX_SEED = 2**32 - 1


class Method(StrEnum):
    """The default, and the paper's three."""

    DEFAULT = "default"
    GSP_PCL = "gsp-pcl"
    GSP_MEANS = "gsp-means"
    KMEANS = "kmeans"


@dataclass(frozen=True)
class Settings:
    spacy_model: str | None = None
    min_sup: int = 4
    min_conf: float = 0.6
    seed: int = 0
    model_dir: Path | None = None  # no key of the table: the folder of a language model known to be sound

    def __post_init__(self) -> None:
        if self.min_sup < 2:
            raise ValueError("min_sup must be at least 2")
        if not 0 < self.min_conf <= 1:
            raise ValueError("min_conf must be above 0 and at most 1")
        if not 0 <= self.seed <= MAX_SEED:
            raise ValueError(f"seed must be from 0 to {MAX_SEED}")
