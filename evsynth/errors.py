"""The one exception that users are meant to see."""


class UserError(ValueError):
    """A fault that the user can mend. The message names the file or key, and the cure."""

    STATUS = 2
    """The command's exit status. Trying again cannot help, whereas after any other failure it may."""
