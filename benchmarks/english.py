"""Rebuild `wellworn/base/english.txt`: stems in order of how common they are, in English or about software.

    python benchmarks/english.py /usr/share/doc /usr/lib/node_modules .venv

The order for English is that of BERT's uncased vocabulary (Devlin et al., Google, Apache-2.0), followed by the
rest of SCOWL's dictionary (Kevin Atkinson, permissive licence; Debian's wamerican-large). That for
software is counted in the READMEs and changelogs of the packages in the folders given.
"""

import gzip
import json
import re
import sys
from collections import Counter
from pathlib import Path

from huggingface_hub import hf_hub_download

from wellworn.base import terms
from wellworn.base.config import Config

PROSE_FILE = re.compile(r"(?i)(readme|changelog|changes|history|news|contributing|metadata)(\.(md|rst|txt|gz))*")
DICTIONARY = Path("/usr/share/dict/american-english-large")
CREDIT = "# From BERT's vocabulary (Google, Apache-2.0), SCOWL (Copyright Kevin Atkinson) and counts in packages' docs."


def english() -> list[str]:
    tokenizer = json.loads(Path(hf_hub_download(Config.embedding_model, "tokenizer.json")).read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    words = [word for word in sorted(vocabulary, key=vocabulary.get) if word.isascii() and word.isalnum()]
    words += [
        word for word in DICTIONARY.read_text("utf-8").split() if word.isascii() and word.isalpha() and word.islower()
    ]
    return list(dict.fromkeys(stem for word in words for stem in terms.terms(word)))


def software(folders: list[str]) -> list[str]:
    """By the number of files that use each, so that no package's own name counts for much."""
    starts = set()
    for path in (path for folder in folders for path in Path(folder).rglob("*") if PROSE_FILE.fullmatch(path.name)):
        if path.is_file():
            with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
                starts.add(file.read(30_000).decode(errors="ignore"))
    # Links and signatures name hosts and people, and are no part of the language.
    texts = (re.sub(r"\S*(://|@)\S*", "", start) for start in starts)
    counts = Counter(stem for text in texts for stem in sorted(set(terms.terms(text))) if stem.isalpha())
    return [stem for stem, count in counts.most_common() if count >= len(starts) / 40 and stem.isascii()]


def main() -> None:
    ranks = {stem: rank for rank, stem in enumerate(english())}
    for rank, stem in enumerate(software(sys.argv[1:])):
        ranks[stem] = min(ranks.get(stem, rank), rank)
    listing = "\n".join([CREDIT, *sorted(ranks, key=ranks.__getitem__), ""])
    Path(terms.__file__).with_name("english.txt").write_text(listing, encoding="utf-8")


if __name__ == "__main__":
    main()
