"""Search by meaning, with the real model."""

import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from builders import Claude
from driving import ask, configure, run, traces_of, write

from wellworn import Memory, WellwornError
from wellworn.base.dates import DAY
from wellworn.models.embedder import Embedder
from wellworn.recall import vectors, wording

TALKS = {
    "memory": (
        "The worker's RAM keeps growing until the kernel kills it overnight.",
        "Each job added a listener that was never removed, so the heap leaked. They are now detached when it ends.",
    ),
    "login": (
        "People are signed out of the dashboard after a few minutes.",
        "The session cookie expired with the access token, because the refresh endpoint never renewed it.",
    ),
    "photos": (
        "Uploaded photos from phones appear sideways in the gallery.",
        "The thumbnailer ignored the EXIF orientation of each zucchini picture. It now rotates before resizing.",
    ),
}
PARAPHRASES = {
    "memory": "process running out of memory",
    "login": "users get logged off too soon",
    "photos": "camera images shown upside down",
}


@pytest.fixture
def talks():
    now = time.time()
    return {name: Claude(at=now - age * DAY).exchange(*TALKS[name]).id for age, name in enumerate(TALKS, 1)}


@pytest.fixture
def embedded(monkeypatch):
    """Every text that the model is run on."""
    texts, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, text: texts.append(text) or embed(self, text))
    return texts


def found(query, **options):
    return [hit.session or hit.title for hit in Memory().search(query, **options)]


def held(table):
    return Memory().reading(lambda scope: scope.db.execute(f"SELECT * FROM {table}").fetchall())


def test_a_paraphrase_finds_what_shares_no_word_with_it(embedding_model, talks):
    Memory().index()
    for name, question in PARAPHRASES.items():
        assert found(question)[0] == talks[name] and found(question, keyword=True) == []
    assert "by meaning" in ask("status")["search"] and "to go" not in ask("status")["search"]


def test_what_was_just_written_is_found_by_meaning(embedding_model, talks):
    Memory().index()
    Memory().add("note", "Refunding a card payment", "Reverse the charge through the processor's dashboard.")
    assert found("giving customers their money back")[0] == "Refunding a card payment"


def test_a_question_with_no_answer_says_so(embedding_model, talks):
    Memory().index()
    unanswered = "Which kernel version did we choose for the router firmware?"
    assert wording.DOUBTFUL in run("search", unanswered).stdout
    assert wording.DOUBTFUL not in run("search", "why are phone photos sideways?").stdout
    assert ask("search", "banana bread recipe") == []


def test_the_boost_favours_what_recurs_across_projects(embedding_model):
    single = Claude("/work/shop").exchange("The webhook is slow.", "The webhook handler now answers before it works.")
    for project in "blog", "wiki", "chat", "mail":
        Claude(f"/work/{project}").exchange(f"The {project} is down.", f"The certificate of the {project} had expired.")
    Memory().index()
    plain, boosted = (
        {hit["session"]: hit["score"] for hit in ask("search", "webhook certificate", *flag)}
        for flag in ([], ["--cross-project-boost"])
    )
    assert boosted.pop(single.id) == plain[single.id]
    assert len(boosted) == 4 and all(score > plain[session] for session, score in boosted.items())


def test_only_thoughts_are_embedded_newest_first_and_an_interruption_loses_nothing(
    embedding_model, talks, embedded, monkeypatch
):
    Claude(at=0).user("ok").run("make a-very-long-target-name --with options", "Error: nothing to be done here", 2)
    monkeypatch.setattr(vectors, "BATCH", 2)

    def interrupt(stage, done, _total):
        if stage == "Embedding" and done >= 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Memory().index(progress=interrupt)
    assert TALKS["memory"][1] in embedded and TALKS["photos"][1] not in embedded
    assert "to go" in ask("status")["search"]
    Memory().index()
    assert TALKS["photos"][1] in embedded and len(embedded) == len(set(embedded))
    assert not any("target-name" in text or "nothing to be done" in text for text in embedded)


def test_a_rebuild_runs_the_model_on_nothing(embedding_model, talks, embedded):
    Memory().index()
    embedded.clear()
    Memory().index(rebuild=True)
    assert embedded == [] and found(PARAPHRASES["login"])[0] == talks["login"]


@pytest.mark.parametrize("is_another_space", [False, True])
def test_a_change_of_model_never_mixes_spaces(embedding_model, talks, embedded, tmp_path, is_another_space):
    Memory().index()
    first, other = sorted(embedded), tmp_path / "other"
    shutil.copytree(embedding_model, other, ignore=shutil.ignore_patterns("model.onnx"))
    if is_another_space:
        with (other / "onnx/model_quantized.onnx").open("ab") as graph:
            graph.write(b"\x32\x01x")  # a description, which leaves it valid
    configure(f'embedding_model = "{other}"')
    assert found(PARAPHRASES["login"]) == [] and "keyword only" in ask("status")["search"]

    embedded.clear()
    Memory().index()
    assert sorted(embedded) == (first if is_another_space else [])
    assert found(PARAPHRASES["login"])[0] == talks["login"]


def test_forgetting_removes_vectors_and_words(embedding_model, talks):
    Memory().index()
    before = len(held("vectors"))
    assert "zucchini" in dict(held("word_vectors"))
    Memory().forget(talks["photos"])
    assert len(held("vectors")) <= before - 2 and traces_of("zucchini") == []
    assert talks["photos"] not in found(PARAPHRASES["photos"]) and found(PARAPHRASES["login"])[0] == talks["login"]


def test_only_a_close_note_is_held_back(embedding_model):
    body = "Build the index with CREATE INDEX CONCURRENTLY, outside a transaction, so that writes are not blocked."
    known = Memory().add("note", "Adding an index to a large Postgres table", body)["id"]
    Memory().index()
    with pytest.raises(WellwornError) as refusal:
        Memory().add("note", "Online indexing", "On a big table use CONCURRENTLY, or writers wait for the whole build.")
    assert [hit.id for hit in refusal.value.closest] == [known]
    assert Memory().add("note", "Postgres backups", "Run pg_dump nightly and restore it once a month.")["id"] != known


@pytest.mark.parametrize(
    ("model", "cause"),
    [("", "switched off"), ("~/nothing", "holds no model.onnx"), ("~/broken", "could not be loaded")],
)
def test_without_a_model_words_still_work_and_status_says_why(talks, user_home, model, cause):
    write(user_home / "broken/model.onnx", "half a download")
    configure(f'embedding_model = "{model}"')
    assert Memory().index()["passages_embedded"] == 0
    assert found("cookie") == [talks["login"]] and cause in ask("status")["search"]
    assert ask("topics") == [] and cause in run("topics").stdout


def test_a_failing_hub_is_asked_once_and_never_by_a_search(talks, cli):
    asked = []

    class Unavailable(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(503)

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), Unavailable) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        online = {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        for command in ["index"], ["sweep"], ["search", "cookie"]:
            cli(*command, env=online)
        hub.shutdown()
    assert len([path for path in asked if "tokenizer" in path]) == 1
    assert "could not be downloaded" in ask("status")["search"] and found("cookie") == [talks["login"]]


def test_an_exact_identifier_still_comes_before_what_merely_means_the_same(embedding_model):
    sentences = {
        "load_user_config": "The crash is in load_user_config when the file is empty",
        "loadUserConfig": "The browser calls loadUserConfig twice on startup",
        "--dry-run": "Pass --dry-run to see what would be deleted",
        "v2.10.3": "The regression came with v2.10.3 of the driver",
        "src/app.py": "The routes are registered in src/app.py at import time",
        "C++": "The extension is written in C++ for speed",
        "@scope/pkg": "Pin @scope/pkg until its types are mended",
    }
    lookalikes = ["Load the config of the user", "Do a dry run of the talk", "We moved from v2.3.10 to v3.10.2"]
    lookalikes += ["The app has py files in src", "Plan C is written in C", "What is the scope of this pkg"]
    for text in [*sentences.values(), *lookalikes]:
        Claude().exchange("Please have a look at this problem", text)
    Memory().index()
    assert {query: Memory().search(query)[0].text for query in sentences} == sentences
