"""Subjects that keep coming up, in a small history and with the real model."""

import time

import pytest
from builders import Claude
from driving import ask, run

from wellworn import Memory
from wellworn.base.dates import DAY

pytestmark = pytest.mark.usefixtures("embedding_model")

NOTARIZATION = [
    ("Apple rejects the notarization of the menu bar app, and I cannot see why.",
     "Notarization failed because the helper was signed without the hardened runtime."),
    ("Can you set up notarization for the macOS release of this tool?",
     "The release job now signs with the Developer ID, submits for notarization and staples the ticket."),
    ("Gatekeeper blocks our dmg although the notarization went through.",
     "The notarization ticket was never stapled to the dmg, so offline Macs could not verify it."),
    ("Notarization of the Electron build hangs for an hour in CI.",
     "The old altool is retired, so notarization now goes through notarytool with an API key."),
]  # fmt: skip
WEBHOOKS = [
    ("The Stripe webhook says that the signature does not match the payload.",
     "The Stripe webhook has to be verified against the raw body, before any JSON parsing."),
    ("Customers are charged twice when a Stripe webhook is delivered again.",
     "Each Stripe webhook is now recorded by its event id, so a second delivery does nothing."),
    ("How can I receive a Stripe webhook on my laptop while developing?",
     "The Stripe CLI forwards each webhook to localhost and prints a signing secret for it."),
]  # fmt: skip
ONE_OFFS = [
    ("Uploaded photos from phones appear sideways in the gallery.",
     "The thumbnailer ignored the EXIF orientation, and now rotates before resizing."),
    ("The monthly report takes four minutes to load for large accounts.",
     "It ran one query for each invoice, and now fetches them all with a join."),
]  # fmt: skip


@pytest.fixture
def history():
    now = time.time()
    for number, talk in enumerate(NOTARIZATION):
        Claude(f"/work/app{number}", at=now - (number + 1) * DAY).exchange(*talk)
    for number, talk in enumerate(WEBHOOKS + ONE_OFFS):
        Claude(at=now - (60 + number) * DAY).exchange(*talk)


def labels(*options):
    Memory().index()
    return [topic["label"].lower() for topic in ask("topics", *options)]


def test_a_small_history_gives_its_subjects_the_most_widespread_first(history):
    assert labels() == ["notarization", "stripe webhook"]
    first, second = ask("topics")
    assert first["sessions"] == len(first["projects"]) >= 3 and first["size"] == sum(first["weeks"].values())
    assert (first["trend"], second["trend"], second["projects"]) == ("rising", "fading", ["shop"])
    assert len({sample["session"] for sample in first["samples"]}) == 3
    noise = 2 * len(NOTARIZATION + WEBHOOKS + ONE_OFFS) - first["size"] - second["size"]
    assert noise >= 4 and f"Noise: {noise} thoughts" in run("topics").stdout


def test_options_narrow_the_list(history):
    assert labels("--limit", 1) == labels("--since", "30d") == ["notarization"]
    assert labels("--project", "shop") == ["stripe webhook"]
    assert labels("--project", "app1") == labels("--since", "1h") == labels("--min-cluster-size", 5) == []


def test_one_long_conversation_makes_no_topic(history):
    session = Claude("/work/cluster")
    for pod in range(15):
        session.exchange(
            f"The Kubernetes ingress still gives a 502 for service number {pod}.",
            f"The Kubernetes ingress pointed at port {8000 + pod}, where no pod was listening.",
        )
    assert labels() == ["notarization", "stripe webhook"]


@pytest.mark.parametrize("blank", ["this project", "{n}", "{name}"])
def test_a_repeated_boilerplate_prompt_makes_no_topic(history, blank):
    template = f"Audit the changelog of {blank} against the styleguide, and list each deviation with its severity."
    for n, name in enumerate(["billing", "the search service", "mobile", "exporter", "admin tools", "gateway"]):
        reply = f"The changelog of {name} has {n + 2} deviations from the styleguide, none of them severe."
        Claude(f"/work/lib{n}").exchange(template.format(n=n, name=name), reply)
    assert labels() == ["notarization", "stripe webhook"]


def test_unwritten_topics_were_solved_repeatedly_and_have_no_note(history):
    for number, question in enumerate(["restart in a loop", "never become ready", "get evicted at night"]):
        Claude(f"/work/ops{number}").user(f"I wonder why the Kubernetes pods in this cluster {question}.")
    assert len(labels()) == 3 and labels("--unwritten") == ["notarization", "stripe webhook"]
    Memory().add("note", "Shipping a Mac app", "Sign from the inside out, send it for notarization, then staple.")
    assert labels("--unwritten") == ["stripe webhook"]
