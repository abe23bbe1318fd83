def update(db, model, progress):  # type: ignore
    pass
