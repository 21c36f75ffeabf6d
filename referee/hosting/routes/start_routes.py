"""The routes that get a new entrant started: the Start page, the docs and the downloads."""

import mimetypes
import threading
from functools import cached_property

from starlette.responses import Response

from referee.bots.builds.starters import STARTERS
from referee.games.settings.resolving import changes
from referee.games.settings.values import Settings
from referee.hosting.contest import Refusal
from referee.hosting.downloads import docs, languages
from referee.hosting.downloads.languages import LanguageSupport, PythonSupport
from referee.hosting.downloads.shipped_files import shipped_files
from referee.hosting.downloads.wheel import wheel_bytes, wheel_name
from referee.hosting.routes.authentication import RequestContext
from referee.hosting.routes.contest_view import ContestView

_DOCS_STYLES = ("contest/prose.css", "contest/docs.css")
_START_STYLES = ("contest/prose.css", "contest/start.css")


class StartRoutes:
    """The handlers of these routes. Anyone may use them."""

    def __init__(self, view: ContestView) -> None:
        self._view = view
        self._contest = view.contest
        # A whole class may arrive at once. What is slow to make is made by the first request, and kept.
        self._tools_lock = threading.Lock()
        self._files_lock = threading.Lock()

    def start_page(self, context: RequestContext) -> Response:
        """Show the ways to a first bot, and this contest's rules, limits and languages."""
        return self._render_with_downloads("start", context)

    def downloads_page(self, context: RequestContext) -> Response:
        """List everything that can be downloaded."""
        return self._render_with_downloads("downloads", context)

    def starter_zip(self, context: RequestContext) -> Response:
        """Send one language's starter."""
        starters = {starter.language: starter for starter in STARTERS}
        language = context.request.path_params["language"]
        if language not in starters:
            raise Refusal(404, f"There is no such starter. Choose one of these: {', '.join(starters)}.")
        return _download(languages.starter_zip(starters[language]), f"{language}.zip")

    def wheel(self, context: RequestContext) -> Response:
        """Send the running pitspit as a wheel."""
        if context.request.path_params["name"] != wheel_name():
            raise Refusal(404, f"There is no such download. pitspit is now at /download/{wheel_name()}")
        with self._files_lock:
            content = wheel_bytes()
        return _download(content, wheel_name())

    def docs_index(self, context: RequestContext) -> Response:
        """List the pages of the docs."""
        with self._files_lock:
            groups = docs.page_groups()
        return self._view.render("docs-index", context.person, live=False, styles=_DOCS_STYLES, groups=groups)

    def docs_file(self, context: RequestContext) -> Response:
        """Send a page of the docs, an image, or a page that shows a source file or folder."""
        address = f"/docs/{context.request.path_params['path']}"
        with self._files_lock:
            name = docs.find_name(address)
        if name is None:
            raise Refusal(404, "The docs have no such page. All their pages are listed at /docs/")
        path = shipped_files().get(name)
        media_type = mimetypes.guess_type(name)[0] or ""
        content: dict[str, object]
        if path is None:
            content = {"files": docs.files_in(name)}
        elif media_type.startswith("image/"):
            return Response(path.read_bytes(), media_type=media_type)
        elif name.endswith(".md"):
            content = {"document": docs.document(name)}
        else:
            content = {"source": path.read_text("utf-8", errors="replace")}
        return self._view.render(
            "docs",
            context.person,
            live=False,
            styles=_DOCS_STYLES,
            groups=docs.page_groups(),
            name=name,
            own_address=address,
            content=content,
        )

    def _render_with_downloads(self, template: str, context: RequestContext) -> Response:
        with self._tools_lock:
            language_support = self._language_support
            python_support = self._python_support
        # The visitor's own address for this server works for them. The server's host name may not.
        site = self._contest.terms.url or str(context.request.base_url)
        return self._view.render(
            template,
            context.person,
            live=False,
            styles=_START_STYLES,
            site=site.rstrip("/"),
            wheel=wheel_name(),
            languages=language_support,
            python=python_support,
            house_rules_of=_house_rules,
        )

    @cached_property
    def _language_support(self) -> list[LanguageSupport]:
        settings = next(iter(self._contest.settings.values()))  # All games have the same build settings.
        return languages.language_support(settings.build)

    @cached_property
    def _python_support(self) -> PythonSupport:
        return languages.python_support()


def _house_rules(settings: Settings) -> dict[str, tuple[str, str]]:
    """Return the value and the default of each rule that differs from its default, by key."""
    prefixes = ("rules.", f"{settings.game}.")
    return {key: values for key, values in changes(settings).items() if key.startswith(prefixes)}


def _download(content: bytes, file_name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return Response(content, headers=headers, media_type="application/zip")
