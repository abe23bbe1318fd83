from apsw import Connection

from wellworn.models.embedder import Embedder
from wellworn.recall.upkeep import Progress


def update(db: Connection, model: Embedder, progress: Progress) -> None:
    pass
