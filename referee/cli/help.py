"""The layout of `--help`."""

from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup


class SectionedGroup(TyperGroup):
    """A group whose help lists its commands in sections. A command's `rich_help_panel` names its section."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write each section, with the name and the summary of each of its commands."""
        name_width = max(len(name) for name in self.commands)
        sections: dict[str, list[tuple[str, str]]] = {}
        command: Any
        for name, command in self.commands.items():
            summary = command.help.partition("\n\n")[0]
            rows = sections.setdefault(command.rich_help_panel, [])
            rows.append((name.ljust(name_width), summary))
        for title, rows in sections.items():
            _write_section(formatter, title, rows)


class PlainCommand(TyperCommand):
    """A command whose help names its arguments as the docs do.

    Typer by itself writes {GAME} in the usage line, and Python's types, such as <list[str]>, below it.
    """

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Return the words of the usage line, without braces."""
        pieces = super().collect_usage_pieces(ctx)
        return [piece.replace("{", "").replace("}", "") for piece in pieces]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the arguments, without their types, and then the options."""
        arguments = []
        options = []
        for parameter in self.get_params(ctx):
            row = parameter.get_help_record(ctx)
            if row is None:
                continue  # It is hidden.
            label, description = row
            if isinstance(parameter, TyperArgument):
                arguments.append((str(parameter.metavar), description))
            else:
                options.append((label, description))
        _write_section(formatter, "Arguments", arguments)
        _write_section(formatter, "Options", options)


def _write_section(formatter: Any, title: str, rows: list[tuple[str, str]]) -> None:
    if rows:
        with formatter.section(title):
            formatter.write_dl(rows)
