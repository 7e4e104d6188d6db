"""BERTopic beside `gspfolder cluster`, for speed and quality on the same mail.

    pip install bertopic    # into an environment of its own, with gspfolder
    python -m benchmarks.peer ENRON [OWNER...]

BERTopic gets MiniLM embeddings of the subject and the author's text. Its clock starts with the model
loaded and its code compiled; gspfolder's is the whole command. With k, BERTopic is reduced to k topics and
its outliers are assigned; as shipped, its 30 largest topics are the folders.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import mean

from bertopic import BERTopic
from sentence_transformers import SentenceTransformer
from umap import UMAP

from gspfolder.learning import scores
from gspfolder.mail.local import read
from gspfolder.mail.parse import parse


def cluster(path: Path, keys: list[str], *options: str) -> tuple[list[str | None], float]:
    began = time.monotonic()
    command = [sys.executable, "-m", "gspfolder", "cluster", path, "--json", *options]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    seconds = time.monotonic() - began
    folder_of = {one["key"]: folder["name"] for folder in result["folders"] for one in folder["messages"]}
    return [folder_of.get(key) for key in keys], seconds


def topics(
    embedder: SentenceTransformer, raws: list[bytes], k: int
) -> tuple[list[int], list[int | None], float]:
    began = time.monotonic()
    documents = [f"{message.subject}\n{message.text}" for message in map(parse, raws)]
    embeddings = embedder.encode(documents)
    reducer = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0)
    model = BERTopic(embedding_model=embedder, umap_model=reducer)
    found, _ = model.fit_transform(documents, embeddings)
    seconds = time.monotonic() - began
    largest = {topic for topic, _ in Counter(topic for topic in found if topic != -1).most_common(30)}
    shipped = [topic if topic in largest else None for topic in found]
    with_k = model.reduce_topics(documents, nr_topics=k + 1).topics_
    if -1 in with_k:
        with_k = model.reduce_outliers(documents, with_k, strategy="embeddings", embeddings=embeddings)
    return with_k, shipped, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("enron", type=Path)
    parser.add_argument("owners", nargs="*")
    options = parser.parse_args()
    paths = [options.enron / name for name in options.owners] or sorted(options.enron.iterdir())
    embedder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    topics(embedder, [mail.raw for mail in read(paths[0])][::5], 2)  # compiles UMAP
    rows: dict[str, list[tuple[float, ...]]] = {"gspfolder": [], "BERTopic": []}
    for path in paths:
        mail = list(read(path))
        truth, keys = [one.folder for one in mail], [one.key for one in mail]
        k = len(set(truth))
        results = {
            "gspfolder": (cluster(path, keys, "--k", str(k))[0], *cluster(path, keys)),
            "BERTopic": topics(embedder, [one.raw for one in mail], k),
        }
        for name, (with_k, shipped, seconds) in results.items():
            pairs, filed = scores.agreement(truth, with_k), scores.filing(truth, shipped)
            rows[name].append((len(mail), seconds, pairs.f1, pairs.ari, filed.coverage, filed.purity))
            print(path.name, name, *(f"{value:.2f}" for value in rows[name][-1]), file=sys.stderr, flush=True)
    print("| | Messages a second | F1 | ARI | Coverage | Purity |")
    for name, owners in rows.items():
        sizes, seconds, *quality = zip(*owners, strict=True)
        print(
            f"| {name} | {sum(sizes) / sum(seconds):.0f} |", *(f"{mean(column):.2f} |" for column in quality)
        )


if __name__ == "__main__":
    main()
