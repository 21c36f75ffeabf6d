"""What is wrong with a bot's files."""

from referee.errors import InputError


class BotFilesError(InputError):
    """A bot cannot be packed, unpacked or built. The message and `output` are safe to print."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
        """The end of what the build printed, or nothing."""
