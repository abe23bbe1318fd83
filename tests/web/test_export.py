import base64
import json
import re
import subprocess

import pytest
from builders import Claude

from wellworn import Memory, WellwornError
from wellworn.journal.annotations import annotate
from wellworn.web.dump import dump
from wellworn.web.site import write_site

HIDDEN = (
    "zanzibar|Quiet plans|fenced|haunted|unaccepted|annotated|aside|limescale|localhost|notes\\.txt|/work|/Users|home é"
)


def export_site(memory, folder):
    memory.reading(lambda scope: write_site(scope, folder))
    return {path.name: path.read_text("utf-8") for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def post(memory, home, user_home, configure):
    """A shared post that touches everything which must not be published."""
    Claude("/work/shop").exchange("Why is the kettle slow?", "It is full of limescale, as the water is hard.")
    Claude("/work/fenced").user("Boil the fenced kettle, please")
    said = memory.search("limescale")[0]
    (drawing := user_home / "flow.svg").write_text(f'<svg file="{user_home}/flow.svg"/>', encoding="utf-8")
    Memory(agent="alice").add("note", "Quiet plans", "A zanzibar.", private=True, figures=[str(drawing)])
    memory.add("rule", "Stay fenced", projects=["fenced", "shop"])
    memory.add("rule", "An unaccepted rule", status="proposed")
    memory.add("timeline", "A day of limescale")
    old = memory.add("decision", "Use gas", why="It is cheap.")["id"]
    memory.add("decision", "Gas is haunted", why="A hunch.", certainty="speculative", supersedes=old)
    memory.add("rule", "Descale monthly", "Use vinegar.")
    body = (
        "# Kettles\n\nSee [[Descale monthly]], [[Quiet plans]], [[Quiet plans|the plans]] and [[Gas is haunted]].\n\n"
        f"Run /work/shop/boil.py, `{user_home}/bin/tea` or /Users/sam/tea. <!-- an\n\naside --> %%aside%%\n\n"
        "[Docs](https://example.com/docs), [mine](http://localhost:7437/entries/a), [a file](file:///tmp/notes.txt)."
    )
    options = {"evidence": [said.id, "notes.txt"], "projects": ["shop"], "figures": [str(drawing)], "new": True}
    id = memory.add("post", "Kettles", body, why="See [[Quiet plans]].", **options)["id"]
    annotate(home, id, "I annotated this.")
    configure(confine=["fenced"])
    return id


def test_one_entry_comes_without_private_links_evidence_or_paths(cli, post):
    text = cli("export", post[:8]).stdout
    figure = re.search(r"!\[\]\(data:image/svg\+xml;base64,(.*?)\)\n\n", text)
    assert base64.b64decode(figure[1]) == b'<svg file="~/flow.svg"/>'
    assert text.replace(figure[0], "").split("\n\n") == [
        "# Kettles",
        "See Descale monthly, (private), the plans and (private).",
        "Run shop/boil.py, `~/bin/tea` or ~/tea.  ",
        "[Docs](https://example.com/docs), mine, a file.",
        "**Why:** See (private).\n",
    ]
    assert "Nothing has the id" in cli("export", "Quiet plans", "--agent", "bob", code=1).stderr
    assert "zanzibar" in cli("export", "Quiet plans", "--agent", "alice").stdout
    assert "Unverified thought" in cli("export", "Gas is haunted").stdout


def test_the_site_has_only_what_is_shared_whoever_asks(cli, post, user_home):
    assert "no lock of its own" in cli("export", "site", "site", "--agent", "alice").stdout
    files = {path.name: path.read_text("utf-8") for path in (user_home / "site").iterdir()}
    assert re.findall(r'class="title" dir="auto">(.*?)<', files["index.html"]) == [
        "Kettles",
        "Descale monthly",
        "Use gas",
    ]
    for name, text in files.items():
        assert name.endswith(".css") or re.findall(HIDDEN, re.sub(r"base64,\S+", "", text)) == [], name
        assert set(re.findall(r'(?:href|src)="([^":#?]+)"', text)) <= files.keys()
    assert re.search(r'href="\w+.html"[^>]*>Descale monthly', files[f"{post}.html"])
    assert sum("Linked from" in text for text in files.values()) == 1


def test_a_site_replaces_only_its_own_files(memory, user_home):
    id, folder = memory.add("rule", "Descale monthly")["id"], user_home / "out"
    folder.mkdir()
    (folder / "index.html").write_text("Mine.")
    for foreign in (folder, folder / "index.html", user_home):
        with pytest.raises(WellwornError, match="left untouched"):
            export_site(memory, foreign)
    assert [path.read_text() for path in folder.iterdir()] == ["Mine."]

    folder = user_home / "new" / "site"
    assert f"{id}.html" in export_site(memory, folder)
    for name in ("wrangler.jsonc", "CNAME"):
        (folder / name).write_text("Mine.")
    memory.forget(id)
    files = export_site(memory, folder)
    assert files["wrangler.jsonc"] == files["CNAME"] == "Mine."
    assert not any("Descale" in text or id in text for text in files.values())


def test_json_has_everything_that_the_asker_may_see(post):
    def exported(agent):
        return Memory(agent=agent).reading(lambda scope: b"".join(dump(scope)).decode())

    everything = json.loads(exported("bob"))
    entry = next(entry for entry in everything["entries"] if entry["id"] == post)
    assert entry["body"].startswith("# Kettles") and entry["annotations"] and entry["evidence"]
    assert [len(session["messages"]) for session in everything["sessions"]] == [2]
    assert base64.b64decode(everything["figures"][0]["base64"]).startswith(b"<svg")
    assert re.findall("zanzibar|fenced", exported("bob")) == [] and "zanzibar" in exported("alice")


def test_the_worker_serves_only_its_host_behind_access(memory, user_home, cloudflare, program):
    files = export_site(memory, user_home / "site")
    settings = json.loads(re.sub(r"(?m)(^|\s)// .*", "", files["wrangler.jsonc"]))
    assert settings["assets"]["run_worker_first"] and settings["workers_dev"] is settings["preview_urls"] is False
    filled = {"HOST": "notes.example.com", "ACCESS_ISSUER": cloudflare.url, "ACCESS_AUDIENCE": "tag"}
    assert filled.keys() == settings["vars"].keys()
    cases = [
        ("notes.example.com", cloudflare.token(), filled),
        ("site.workers.example", cloudflare.token(), filled),
        ("notes.example.com", cloudflare.token(), settings["vars"]),
        *(("notes.example.com", token, filled) for token in (None, *cloudflare.bad_tokens)),
    ]
    (user_home / "worker.mjs").write_text(files["worker.js"], encoding="utf-8")
    script = f"""
        import worker from "./worker.mjs";
        for (const [host, token, variables] of {json.dumps(cases)}) {{
          const headers = token ? {{ "cf-access-jwt-assertion": token }} : {{}};
          const env = {{ ...variables, ASSETS: {{ fetch: () => new Response("page") }} }};
          const response = await worker.fetch(new Request(`https://${{host}}/`, {{ headers }}), env);
          console.log(response.status);
        }}"""
    done = subprocess.run([program("node"), "--input-type=module"], input=script, capture_output=True, text=True)
    assert done.stdout.split() == ["200"] + ["403"] * (len(cases) - 1), done.stderr
