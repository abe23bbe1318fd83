"""Which model does which job."""

from wellworn.base.config import Config
from wellworn.models.request import ModelError

CLIENTS = ("claude", "codex")
# Someone is waiting for these, so they are tried even just after a failure.
ATTENDED_JOBS = ("backfill", "council", "judge", "companions")
JOBS = ("reviewer", "timeline", "links", "folding", "annotations", *ATTENDED_JOBS)
_OFF = ("", "off", "none")


def chosen(config: Config, job: str) -> str | None:
    """The model's name, such as `claude:haiku`, or None if the job has none."""
    return model_name(_by_job(config).get(job, config.model))


def all_chosen(config: Config) -> set[str]:
    """Raises if any setting names no model."""
    return set(filter(None, map(model_name, [config.model, *_by_job(config).values()])))


def _by_job(config: Config) -> dict[str, str]:
    models = {}
    for setting in config.job_models:
        job, equals, name = setting.partition("=")
        if not equals:
            raise ModelError(f"job_models: {setting!r} is not JOB=MODEL, as in timeline=claude:haiku or links=off.")
        if (job := job.strip().lower()) not in JOBS:
            raise ModelError(f"job_models: {job!r} is not a job. The jobs are: {', '.join(JOBS)}.")
        models[job] = name
    return models


def model_name(written: str) -> str | None:
    """The name in its usual spelling, or None for `off`."""
    provider, _, model = written.strip().partition(":")
    provider, model = provider.strip().lower(), model.strip()
    if model:
        return f"{provider}:{model}"
    if provider in _OFF:
        return None
    if provider in CLIENTS:
        return provider
    raise ModelError(
        f"{written!r} is not a model. Name claude, codex, claude:NAME, codex:NAME, or PROVIDER:NAME for an API, "
        "as in: wellworn config model claude:haiku"
    )
