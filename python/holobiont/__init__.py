"""Learns which model and multi-call strategy to use for each kind of task, inside your process."""

from . import equations
from ._colony import Colony, built_in_species
from ._eval import compare, record
from ._intuition import Intuition
from ._knowledge import ColonyKnowledge, Knowledge
from ._memory import ColonyMemory, Memory
from ._model import Model, Reply
from ._native import VERSION as __version__
from ._native import Choice, Guess, Recalled, Request, Route
from ._result import Result
from ._router import Router
from ._run import Task
from ._stream import DISCARD, AsyncStream, Stream
from ._tool import Tool
from ._trace import Trace
from .errors import (
    AnswerError,
    CancelledError,
    CapError,
    ExpiredIdError,
    Failure,
    HolobiontError,
    InputError,
    ModelError,
    QueueFullError,
    StateError,
    UnknownIdError,
)

__all__ = [
    "DISCARD",
    "AnswerError",
    "AsyncStream",
    "CancelledError",
    "CapError",
    "Choice",
    "Colony",
    "ColonyKnowledge",
    "ColonyMemory",
    "ExpiredIdError",
    "Failure",
    "Guess",
    "HolobiontError",
    "InputError",
    "Intuition",
    "Knowledge",
    "Memory",
    "Model",
    "ModelError",
    "QueueFullError",
    "Recalled",
    "Reply",
    "Request",
    "Result",
    "Route",
    "Router",
    "StateError",
    "Stream",
    "Task",
    "Tool",
    "Trace",
    "UnknownIdError",
    "__version__",
    "built_in_species",
    "compare",
    "equations",
    "record",
]
