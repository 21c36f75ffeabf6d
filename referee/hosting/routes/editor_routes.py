"""The routes of the editor: its page, the entrant's draft, and their earlier uploads' files."""

import time

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response

from referee.bots.packages.contents import MIB
from referee.bots.packages.gathering import BUILT_IN_BOTS
from referee.common.errors import InputError
from referee.hosting import drafts, receiving, uploads
from referee.hosting.contest import Refusal
from referee.hosting.drafts import Draft
from referee.hosting.first_bot import first_bot
from referee.hosting.practice import queue
from referee.hosting.practice.opponents import rival_names
from referee.hosting.practice.receiving import why_cannot_practise
from referee.hosting.routes.authentication import Access, Authenticator, RequestContext, read_body
from referee.hosting.routes.contest_view import ContestView
from referee.hosting.routes.entrant_routes import requested_upload
from referee.hosting.upload_source import read_source
from referee.hosting.uploads import MAX_SCRIPT_BYTES
from referee.reports.pages.game_list import NUMBER_IN_ADDRESS

_MAX_WRITER_LENGTH = 40
_SCRIPTS = ("contest/editor-text.js", "contest/editor-draft.js", "contest/editor.js")


class EditorRoutes:
    """The handlers of the editor's routes."""

    def __init__(self, view: ContestView, authenticator: Authenticator) -> None:
        self._view = view
        self._contest = view.contest
        self._database = view.contest.database
        self._authenticator = authenticator

    def editor_page(self, context: RequestContext) -> Response:
        """Show the editor. Its script fetches the draft."""
        contest = self._contest
        now = time.time()
        latest_runs = queue.runs_of(self._database, context.entrant, most=1)
        return self._view.render(
            "editor",
            context.person,
            live=False,
            scripts=_SCRIPTS,
            styles=["contest/practice.css"],
            built_in_bots=BUILT_IN_BOTS,
            rivals=rival_names(contest),
            latest_run=latest_runs[0].id if latest_runs else "",
            practice_refusal=why_cannot_practise(contest, context.entrant, now),
            upload_refusal=receiving.why_cannot_upload(contest, context.entrant, now),
        )

    def draft_api(self, context: RequestContext) -> Response:
        """Send the entrant's draft, and the bot that a new entrant begins with."""
        first_text = first_bot(self._contest.settings)
        draft = drafts.find_draft(self._database, context.entrant) or Draft(first_text, 0, "")
        return JSONResponse({"text": draft.text, "revision": draft.revision, "first_text": first_text})

    async def save_draft(self, request: Request) -> Response:
        """Store the request's body as the entrant's draft, and answer with its revision."""
        entrant = await self._authenticator.authorise(request, Access.ENTRANTS)
        assert entrant
        query = request.query_params
        # The cookie is shared by all of a browser's windows, and another person may have signed in since.
        if query.get("entrant") != entrant:
            raise Refusal(401, "Another person has signed in on this browser. Sign in again.")
        revision = query.get("revision", "")
        if not NUMBER_IN_ADDRESS.fullmatch(revision):
            raise InputError("Give the number of the revision that this draft began from.")
        too_large = f"The draft is larger than the limit of {MAX_SCRIPT_BYTES // MIB} MiB. Make it shorter."
        body = await read_body(request, MAX_SCRIPT_BYTES, too_large)
        writer = query.get("writer", "")[:_MAX_WRITER_LENGTH]
        edited = Draft(body.decode(errors="replace"), int(revision), writer)
        new_revision = await run_in_threadpool(drafts.save_draft, self._database, entrant, edited)
        return JSONResponse({"revision": new_revision})

    def source_api(self, context: RequestContext) -> Response:
        """Send the text of an upload that is one Python file."""
        return JSONResponse({"text": read_source(self._database, requested_upload(self._database, context))})

    def upload_file(self, context: RequestContext) -> Response:
        """Send an upload's file, as a download."""
        upload = requested_upload(self._database, context)
        path = uploads.upload_path(self._database, upload.sha256, upload.file_name)
        return FileResponse(
            path,
            filename=f"upload-{upload.id}{path.suffix}",
            media_type="application/octet-stream",
            headers={"X-Content-Type-Options": "nosniff"},
        )
