"""The organiser's routes for a class: invitations, changes to one entrant, and the downloads.

The organiser's main page keeps itself up to date, so its rows can move. The forms are therefore on pages of
their own, which do not change while someone types.
"""

import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import IO, Any
from urllib.parse import urlencode

from starlette.responses import RedirectResponse, Response, StreamingResponse

from referee.bots.packages.contents import MIB
from referee.bots.packages.names import clean_name
from referee.common.errors import InputError
from referee.hosting import entrant_changes, people, signup, submissions
from referee.hosting.class_list import has_email_address
from referee.hosting.class_results import ClassResults, class_results
from referee.hosting.routes.authentication import RequestContext, http_status
from referee.hosting.routes.contest_view import ContestView
from referee.tournament.record.plan import MAX_ENTRANTS


def current_results(view: ContestView) -> ClassResults:
    """Return each entrant's results, by the standings that the server has read."""
    standings = {event: view.standings(event) for event in view.contest.begun_events()}
    return class_results(view.contest.database, standings)


class ClassRoutes:
    """The handlers of the organiser's routes for a class."""

    def __init__(self, view: ContestView) -> None:
        self._view = view
        self._contest = view.contest
        self._database = view.contest.database
        self._ruling_lock = threading.Lock()

    # Inviting

    def invite_page(self, context: RequestContext, form_error: InputError | None = None) -> Response:
        """Show the forms for the sign-up link and for invitations."""
        return self._render(
            "invite",
            context,
            form_error,
            signup=signup.signup_state(self._database),
            max_seats=MAX_ENTRANTS,
        )

    def invite(self, context: RequestContext) -> Response:
        """Invite the names in the form, and show their links. Whoever is invited already keeps their link."""
        names = [line for line in context.form.get("names", "").splitlines() if line.strip()]
        if not names:
            raise InputError("Type the entrants' names, one on each line.")
        if any(map(has_email_address, names)):
            raise InputError("Everyone can see these names, so take the email addresses out.")
        tokens = people.invite(self._database, names, replacing=False, seed=context.form.get("seed"))
        return self._show_links(context, tokens)

    def change_signup(self, context: RequestContext) -> Response:
        """Create, replace or close the sign-up link, or change its number of seats."""
        action = context.form.get("action")
        if action == "close":
            signup.close_link(self._database)
            return RedirectResponse("/organiser/invite", 303)
        seats = context.form.get("seats", "").strip()
        if not seats.isdecimal() or len(seats) > len(str(MAX_ENTRANTS)):
            raise InputError(f"The number of seats must be from 1 to {MAX_ENTRANTS}.")
        if action != "new":
            signup.set_seats(self._database, int(seats))
            return RedirectResponse("/organiser/invite", 303)
        link = signup.new_link(self._database, int(seats), context.form.get("seed"))
        return self._render("links", context, signup_link=link, links={}, kept=[])

    def _show_links(self, context: RequestContext, tokens: Mapping[str, str | None]) -> Response:
        links = {name: people.sign_in_link(self._database, token) for name, token in tokens.items() if token}
        kept = [name for name in tokens if name not in links]
        return self._render("links", context, signup_link=None, links=links, kept=kept)

    # One entrant

    def entrant_page(self, context: RequestContext, form_error: InputError | None = None) -> Response:
        """Show one entrant, with the forms that change them."""
        typed_name = context.form.get("name") or context.request.query_params.get("name", "")
        name = people.require_entrant(self._database, typed_name).name
        results = {result.entrant.name: result for result in current_results(self._view).entrants}
        records = {event: self._view.standings(event).record for event in self._contest.begun_events()}
        return self._render(
            "manage",
            context,
            form_error,
            result=results[name],
            records={event: record for event, record in records.items() if name in record.known},
            rename_refusal=entrant_changes.why_cannot_rename(self._database, name),
        )

    def replace_link(self, context: RequestContext) -> Response:
        """Give an entrant a new sign-in link, and show it."""
        name = people.require_entrant(self._database, context.form.get("name", "")).name
        tokens = people.invite(self._database, [name], replacing=True, seed=context.form.get("seed"))
        return self._show_links(context, tokens)

    def rename(self, context: RequestContext) -> Response:
        """Give an entrant another name."""
        name = context.form.get("name", "")
        new_name = context.form.get("new_name", "")
        names = people.entrants(self._database)
        is_second_click = name not in names and clean_name(new_name) in names
        if not is_second_click:
            entrant_changes.rename(self._database, name, new_name)
        return _to_entrant_page(clean_name(new_name))

    def extend(self, context: RequestContext) -> Response:
        """Give an entrant a later deadline, or take their extension back."""
        name = context.form.get("name", "")
        until = entrant_changes.parse_extension(context.form.get("until", ""))
        entrant_changes.extend(self._database, name, until)
        return _to_entrant_page(name)

    def disqualify(self, context: RequestContext) -> Response:
        """Disqualify an entrant's bot in the events that are ticked in the form."""
        name = people.require_entrant(self._database, context.form.get("name", "")).name
        events = [event.name for event in self._contest.events() if event.name in context.form]
        with self._ruling_lock:  # A double click sends two requests at once.
            entrant_changes.disqualify(self._database, name, events, context.form.get("reason", ""))
        return _to_entrant_page(name)

    def remove(self, context: RequestContext) -> Response:
        """Remove an entrant from the contest."""
        entrant_changes.remove(self._database, context.form.get("name", ""), context.form.get("reason", ""))
        return RedirectResponse("/organiser#removed", 303)

    # Downloads

    def results_csv(self, context: RequestContext) -> Response:
        """Send the table for a gradebook. Its byte order mark tells Excel that it is UTF-8."""
        content = current_results(self._view).as_csv().encode("utf-8-sig")
        return Response(content, media_type="text/csv", headers=_attachment("entrants.csv"))

    def submissions_zip(self, context: RequestContext) -> Response:
        """Send one zip with every playing version. It can be large, so it is not held in memory."""
        with ExitStack() as stack:
            file = stack.enter_context(tempfile.TemporaryFile(dir=self._contest.scratch))
            submissions.zip_submissions(submissions.list_submissions(self._database), file)
            stack.pop_all()
        headers = {"Content-Length": str(file.tell()), **_attachment("submissions.zip")}
        return StreamingResponse(_read_and_close(file), media_type="application/zip", headers=headers)

    def _render(
        self, template: str, context: RequestContext, form_error: InputError | None = None, **values: Any
    ) -> Response:
        """Render a page with forms. After a refusal it shows why, and the form keeps its text."""
        return self._view.render(
            f"organiser/{template}",
            context.person,
            status=http_status(form_error) if form_error else 200,
            live=False,
            styles=["contest/class.css"],
            form_error=str(form_error) if form_error else None,
            form_path=context.request.url.path,
            form_values=context.form,
            seed=people.new_token(),
            **values,
        )


def _to_entrant_page(name: str) -> Response:
    return RedirectResponse(f"/organiser/entrant?{urlencode({'name': name})}", 303)


def _attachment(file_name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{file_name}"'}


def _read_and_close(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(MIB):
            yield chunk
