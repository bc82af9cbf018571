"""The error that looplab raises, and how other errors are written down."""


class LooplabError(ValueError):
    """Something that the user can put right. The message gives the cause and the fix."""


def describe_error(error: BaseException) -> str:
    message = str(error)
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
