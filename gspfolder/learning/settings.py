"""The parameters of the method: the config file's optional [engine] table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    spacy_model: str | None = None
    min_sup: int = 4
    min_conf: float = 0.6
    seed: int = 0

    def __post_init__(self) -> None:
        if self.min_sup < 2:
            raise ValueError("min_sup must be at least 2")
        if not 0 < self.min_conf <= 1:
            raise ValueError("min_conf must be above 0 and at most 1")
