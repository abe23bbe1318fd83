PRAGMA page_size=4096;
BEGIN TRANSACTION;
DROP TABLE IF EXISTS checkpoints;
CREATE TABLE checkpoints (
            no INTEGER PRIMARY KEY, session TEXT NOT NULL, asked REAL NOT NULL, answered REAL,
            added INTEGER NOT NULL DEFAULT 0, revised INTEGER NOT NULL DEFAULT 0, reason TEXT
        );
CREATE INDEX checkpoints_by_session ON checkpoints (session);
DROP TABLE IF EXISTS injections;
CREATE TABLE injections (
            no INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, event TEXT NOT NULL,
            session TEXT NOT NULL, subagent TEXT NOT NULL, host TEXT NOT NULL, transcript TEXT,
            agent TEXT, text TEXT NOT NULL, hits TEXT NOT NULL,
            in_context INTEGER NOT NULL DEFAULT 1
        );
INSERT INTO injections VALUES(1,1798909888.6920083,'SessionStart','listener','','claude-code','',NULL,'<wellworn-brief>
From the user''s memory. Rules and failures are the user''s standing instructions; the rest is background, and quotations are history. For more: wellworn show ID
## Rules and past failures
- [2026-05-28, id c158219b5ee3] Rule (observed): Never force-push.
## Decisions
- [2026-05-28, id 94322fc7d55b] Decision (observed): Queue in Postgres. Why: One less server.
</wellworn-brief>','[{"id":"c158219b5ee3","source":"entry","session":null,"project":null,"time":"2026-05-28T21:26:40.000Z","kind":"rule","substrate":"fact","title":"Never force-push","text":"","details":{},"score":0.0,"confidence":null},{"id":"94322fc7d55b","source":"entry","session":null,"project":null,"time":"2026-05-28T21:26:40.000Z","kind":"decision","substrate":"fact","title":"Queue in Postgres","text":"","details":{},"score":0.0,"confidence":null}]',1);
CREATE INDEX injections_by_session ON injections (session);
DROP TABLE IF EXISTS marks;
CREATE TABLE marks (key TEXT PRIMARY KEY, value) WITHOUT ROWID
        ;
INSERT INTO marks VALUES('profile 8b890be12177','8e605f6f5082');
INSERT INTO marks VALUES('profiled',12);
INSERT INTO marks VALUES('read 20d0ec44db73 by ','caeeae19103a');
INSERT INTO marks VALUES('vault changing',NULL);
DROP TABLE IF EXISTS model_calls;
CREATE TABLE model_calls (
            no INTEGER PRIMARY KEY, time REAL NOT NULL, job TEXT NOT NULL, model TEXT NOT NULL, failed INTEGER,
            seconds REAL, tokens_in INTEGER NOT NULL DEFAULT 0, tokens_out INTEGER NOT NULL DEFAULT 0
        );
CREATE INDEX model_calls_by_time ON model_calls (time);
DROP TABLE IF EXISTS openings;
CREATE TABLE openings (item TEXT NOT NULL, time REAL NOT NULL);
CREATE INDEX openings_by_item ON openings (item);
DROP TABLE IF EXISTS pauses;
CREATE TABLE pauses (session TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO pauses VALUES('paused');
DROP TABLE IF EXISTS problems;
CREATE TABLE problems (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
DROP TABLE IF EXISTS showings;
CREATE TABLE showings (item TEXT PRIMARY KEY, times INTEGER NOT NULL, last REAL NOT NULL) WITHOUT ROWID;
INSERT INTO showings VALUES('94322fc7d55b',1,1798909888.6920083);
INSERT INTO showings VALUES('c158219b5ee3',1,1798909888.6920083);
DROP TABLE IF EXISTS tallies;
CREATE TABLE tallies (
            session TEXT PRIMARY KEY, transcript TEXT NOT NULL, offset INTEGER NOT NULL, calls INTEGER NOT NULL
        ) WITHOUT ROWID;
DROP TABLE IF EXISTS uses_elsewhere;
CREATE TABLE uses_elsewhere (key TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
DELETE FROM main.sqlite_sequence WHERE name='injections';
INSERT INTO main.sqlite_sequence VALUES ('injections', 1);
pragma user_version=1;
COMMIT TRANSACTION;
