"""`eval`."""

from typing import Any

import click

from wellworn.base.text import plural
from wellworn.cli import output
from wellworn.cli.options import with_count, with_json, with_memory, with_project
from wellworn.memory import Memory


@click.command("eval")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@with_count("-k", "--k", default=5, least=1, most=1000, help="How many hits count.")
@click.option("--keyword", is_flag=True, help="Search by words alone.")
@click.option("--save-baseline", "--save", "save", is_flag=True, help="Compare later runs with this one.")
@click.option("--judge", is_flag=True, help="Have the model answer from the hits, and grade it against `answer`.")
@click.option("--replay", is_flag=True, help="Instead of FILE, replay past prompts through the prompt hook.")
@with_count("--prompts", default=2000, least=1, help="How many to replay, latest first.")
@with_count("--samples", default=5, help="How many recalls to show.")
@with_project
@with_json
@with_memory
def evaluate(
    memory: Memory,
    file: str | None,
    replay: bool,
    prompts: int,
    samples: int,
    project: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score recall on a golden set, or on your own past prompts.

    FILE is JSON Lines, a JSON or YAML list, or CSV. Each question has a tier (easy, medium or hard)
    and the ids of the sessions, messages or entries expected:

    \b
    {"question": "how do we sign the app?", "tier": "easy", "expected": ["7c1e42d0"]}

    \b
    wellworn eval questions.jsonl --save-baseline
    wellworn eval --replay
    """
    if replay == bool(file):
        raise click.UsageError("Give a golden set, or --replay.")
    report = (
        memory.evaluate(file, project=project, **options) if file else memory.replay(prompts, samples, project=project)
    )
    if as_json:
        output.print_json(report)
    elif file:
        _print_scores(report)
    else:
        _print_replay(report)


def _print_scores(report: dict[str, Any]) -> None:
    def cell(tier: str, measure: str) -> str:
        value, before = report["tiers"][tier].get(measure), (report["baseline"] or {}).get(tier, {}).get(measure)
        return "" if value is None else f"{value:.3f}" + ("" if before is None else f" ({value - before:+.3f})")

    headings = {"recall": f"RECALL@{report['k']}", "hit": f"HIT@{report['k']}", "mrr": "MRR", "answered": "ANSWERED"}
    measures = [measure for measure in headings if measure in report["tiers"]["all"]]
    rows = [(tier, own["questions"], *(cell(tier, each) for each in measures)) for tier, own in report["tiers"].items()]
    output.print_table(("TIER", "QUESTIONS", *map(headings.__getitem__, measures)), rows)
    for missed in [result for result in report["questions"] if not result["rank"]][:10]:
        click.echo(output.dim(f"Missed ({missed['tier']}): {missed['question']}"))
    if not report["baseline"]:
        output.note("There was no baseline to compare with. --save-baseline keeps one.")


def _print_replay(report: dict[str, Any]) -> None:
    if not report["prompts"]:
        click.echo("There are no prompts to replay. See what is stored with: wellworn sessions")
        return
    for sample in report["samples"]:
        click.echo(output.dim(f"{output.local_time(sample['time'])}, {sample['project']}"))
        click.echo(f"{output.bold(sample['prompt'])}\n{output.plain(sample['text'])}\n")
    click.echo(
        f"The hook would have spoken on {report['spoke']:,} of {plural(report['prompts'], 'prompt')} "
        f"({report['share']:.1%}), adding about {plural(report['tokens'], 'token')}: "
        f"{report['tokens_per_prompt']:g} a prompt."
    )
