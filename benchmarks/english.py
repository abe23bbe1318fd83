"""Rebuild `wellworn/base/english.txt`, the list of English stems in order of frequency.

The order is that of BERT's uncased WordPiece vocabulary (Devlin et al., Google, Apache-2.0),
which the default embedding model shares.
"""

import json
from pathlib import Path

from huggingface_hub import hf_hub_download

from wellworn.base import terms
from wellworn.base.config import Config

tokenizer = json.loads(Path(hf_hub_download(Config.embedding_model, "tokenizer.json")).read_bytes())
vocabulary = tokenizer["model"]["vocab"]
words = [word for word in sorted(vocabulary, key=vocabulary.get) if word.isascii() and word.isalnum()]
stems = dict.fromkeys(stem for word in words for stem in terms.terms(word))
credit = "# Stems in order of frequency, from BERT's uncased vocabulary (Google, Apache-2.0)."
Path(terms.__file__).with_name("english.txt").write_text("\n".join([credit, *stems, ""]), encoding="utf-8")
