"""The one family of exceptions that kbqa raises."""


class KbqaError(Exception):
    """Base of every error that kbqa raises on purpose."""


class InputError(KbqaError):
    """A file, question or option cannot be used; the message names the cause and the place."""


class StoreError(KbqaError):
    """The knowledge base is missing, damaged, busy or of another format version."""


class TooMuchWork(StoreError):
    """A plan could not be run over its whole set within the work limit."""


class ModelError(KbqaError):
    """A model folder is missing, damaged or of another format version."""
