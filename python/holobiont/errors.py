"""Exceptions. Each `HolobiontError` has a `code` that is the same in every language."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._result import Result
    from .inputs import FailureKind
    from .records import Code


class HolobiontError(Exception):
    """Anything that Holobiont refuses or cannot do."""

    code: Code = "internal"
    """What went wrong, for programs."""
    result: Result[Any] | None = None
    """If a task had started: what it spent, and why it ran as it did."""


class InputError(HolobiontError, ValueError):
    """A setting, task, name or number is not valid, or is past a limit. The message names the field."""


class UnknownIdError(HolobiontError, LookupError):
    """Feedback names an id that was never issued."""


class ExpiredIdError(HolobiontError, LookupError):
    """Feedback names an id that is older than the newest `max_pending`."""


class QueueFullError(HolobiontError):
    """`max_tasks` tasks are running or waiting already."""


class CapError(HolobiontError):
    """A budget, cap or deadline stopped the task before it had an `output`, or before its stream ended."""


class CancelledError(HolobiontError):
    """The task was cancelled from elsewhere before it had an answer, or before its stream ended."""


class ModelError(HolobiontError):
    """No model answered. `__cause__` is the callback's own exception, if it raised one."""


class AnswerError(HolobiontError):
    """The answer was cut, refused, or of the wrong shape."""


class StateError(HolobiontError):
    """Saved state is damaged, comes from a later release, or cannot be read or written."""


class Failure(Exception):
    """Raise it from a model's callback to say how the call failed, where the cause has no HTTP status."""

    def __init__(self, message: str, kind: FailureKind = "other", retry_after_ms: int | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after_ms = retry_after_ms


CLASSES: dict[type[HolobiontError], tuple[Code, ...]] = {
    InputError: (
        "invalid_config",
        "invalid_task",
        "invalid_species",
        "invalid_value",
        "unknown_name",
        "limit_exceeded",
    ),
    UnknownIdError: ("unknown_id",),
    ExpiredIdError: ("expired_id",),
    QueueFullError: ("queue_full",),
    CapError: ("budget_exhausted", "task_cap_reached", "deadline_passed"),
    CancelledError: ("cancelled",),
    ModelError: ("model_failed", "unauthorized", "quota_exhausted"),
    AnswerError: ("reply_truncated", "schema_mismatch", "refused", "check_failed", "function_failed"),
    StateError: ("damaged_state", "newer_state", "storage"),
    HolobiontError: ("internal",),
}


def for_code(code: Code, message: str) -> HolobiontError:
    """The exception for one of the core's errors."""
    error = next((cls for cls, codes in CLASSES.items() if code in codes), HolobiontError)(message)
    error.code = code
    return error
