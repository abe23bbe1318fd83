"""What to tell someone who has found nothing, or has named a project that the memory does not know."""

from wellworn.memory import Memory

_SESSIONS_READ = 2000
_PROJECTS_NAMED = 5


def recent_projects(memory: Memory) -> list[str]:
    """Latest first."""
    stored = Memory(memory.home.root, viewer=memory.viewer, catch_up=False).sessions(_SESSIONS_READ)
    return list(dict.fromkeys(session["project"] for session in stored if session["project"]))


def likely_meant(project: str, known: list[str]) -> str | None:
    """The known project of which this is a misspelling."""
    from difflib import get_close_matches

    names = {name.casefold(): name for name in known}
    close = [] if project.casefold() in names else get_close_matches(project.casefold(), names, n=1, cutoff=0.7)
    return names[close[0]] if close else None


def why_nothing(memory: Memory, usual: str, project: str | None = None, host: str | None = None, **_: object) -> str:
    """The `usual` sentence, unless one of a command's filters could not have matched anything."""
    if project and not (memory.sessions(1, project=project) or memory.entries(1, project=project, archived=True)):
        known = recent_projects(memory)
        advice = f" The latest projects: {', '.join(known[:_PROJECTS_NAMED])}." * bool(known)
        if meant := likely_meant(project, known):
            advice = f" Did you mean {meant!r}?"
        return f"No conversation or entry is in the project {project!r}.{advice}"
    if host and not memory.sessions(1, host=host):
        return f"No conversation is from the host {host!r}."
    return usual
