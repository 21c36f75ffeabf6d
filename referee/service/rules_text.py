"""The rules of a game as Markdown, with the settings under which it is played."""

from referee.common.bundled import bundled_path
from referee.common.text import listed
from referee.games.settings.resolving import changes
from referee.games.settings.values import Settings
from referee.service.shared_settings import shared_values


def rules_text(settings: Settings, with_settings: bool) -> str:
    """Return a game's page of rules. `with_settings` adds a notice at its top, and a table at its end."""
    page = bundled_path(f"docs/reference/{settings.game}.md").read_text(encoding="utf-8")
    if not with_settings:
        return page
    values = shared_values(settings)
    changed = {key: change for key, change in changes(settings).items() if key in values}
    if changed:
        differences = listed([f"`{key}={value}`" for key, (value, _) in changed.items()])
        notice = f"This text describes the usual settings. **Your games differ from it:** {differences}."
    else:
        notice = "Your games use the usual settings, which this text describes."

    table = ["| Setting | Your value | Usual value, if different |", "|---|---|---|"]
    for key, value in values.items():
        usual = changed[key][1] if key in changed else ""
        table.append(f"| `{key}` | {str(value).lower()} | {usual} |")
    title, _, body = page.partition("\n")
    return "\n".join([title, "", notice, body, "## Your settings", "", *table, ""])
