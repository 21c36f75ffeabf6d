"""A contest's real server in this process, with no checks or games behind it."""

import threading
from contextlib import contextmanager

import uvicorn

from referee.bots.packages.entry import Entry
from referee.hosting import people, uploads
from referee.hosting.contest_file import ContestFile
from referee.hosting.notices import Notices
from referee.hosting.routes.contest_app import contest_application
from referee.hosting.startup import open_contest
from referee.play.checking.report import CheckReport
from referee.play.workers.cluster.access import ClusterAccess
from referee.reports.server.application import listen
from tests.hosting.hosted import Client


@contextmanager
def serving(folder, toml):
    """Yield a client. The contest's file is `folder`/cup.toml, and its folder is `folder`/cup."""
    (folder / "cup.toml").write_text(toml)
    file = ContestFile(folder / "cup.toml")
    with (
        listen(0) as listener,
        open_contest(file.by_game, folder / "cup", "", None, ClusterAccess()) as contest,
    ):
        client = Client(f"http://127.0.0.1:{listener.getsockname()[1]}")
        client.contest = contest
        client.tokens = people.invite(contest.database, ["ana", "bo", "cy"], replacing=True)
        client.tokens["organiser"] = people.invite_organiser(contest.database)
        application = contest_application(contest, file, Notices(print), print)
        server = uvicorn.Server(uvicorn.Config(application, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


def check_next(contest, games=("pits", "spit")):
    """Pass the next upload in these games, or fail it if there are none. Return its entrant."""
    upload = uploads.start_next_check(contest.database, 0)
    entry = Entry(upload.entrant, "", "zip", upload.sha256, games) if games else None
    uploads.finish_check(contest.database, upload, CheckReport(upload.entrant), "", entry)
    return upload.entrant
