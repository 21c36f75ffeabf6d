"""The organiser's page: who is missing or failing, the queue, and the appeals."""

from starlette.responses import RedirectResponse, Response

from referee.errors import InputError
from referee.hosting import appeals, checker, people, uploads
from referee.hosting.uploads import Refusal
from referee.server.access import Visit
from referee.server.contest_view import ContestView
from referee.service.progress import Tell


class OrganiserRoutes:
    def __init__(self, view: ContestView, tell: Tell) -> None:
        self._view, self._contest, self._desk, self._tell = view, view.contest, view.contest.desk, tell

    def home(self, visit: Visit) -> Response:
        desk, latest, names = self._desk, uploads.latest_uploads(self._desk), people.entrants(self._desk)
        entered = {
            entry.name for game in self._contest.settings for entry in uploads.chosen_entries(desk, game)
        }
        failed = [latest[name] for name in names if name in latest and latest[name].status == "failed"]
        troubles = {event: desk.fact(f"trouble {event.name}") for event in self._contest.events()}
        return self._view.page(
            "organiser",
            visit.person,
            invited=len(names),
            entered=entered,
            absent=[name for name in names if name not in latest],
            failing=[(upload, uploads.check_of(desk, upload)[0]) for upload in failed],
            queue=uploads.queue(desk),
            appeals=appeals.appeals(desk),
            troubles={event: trouble for event, trouble in troubles.items() if trouble},
        )

    def decide(self, visit: Visit) -> Response:
        if (verdict := visit.form.get("verdict")) not in ("uphold", "reject"):
            raise InputError("Uphold the appeal, or reject it.")
        appeals.decide(
            self._contest, visit.number, verdict == "uphold", visit.form.get("reason", ""), self._tell
        )
        return RedirectResponse("/organiser#appeals", 303)

    def give_up(self, visit: Visit) -> Response:
        if (upload := uploads.upload_numbered(self._desk, visit.number)) is None:
            raise Refusal(404, "There is no such upload.")
        checker.give_up(self._contest, upload)
        return RedirectResponse("/organiser#queue", 303)
