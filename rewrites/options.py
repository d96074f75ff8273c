"""Reads the text of `-p`: names of passes, each with options written as in MLIR."""

from __future__ import annotations

import difflib
import inspect
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

OptionValue = bool | int | float | str

NAME = r"[\w-]+"
_QUOTED = r""" "[^"]*" | '[^']*' """
_ENTRY = re.compile(
    rf"""\s* (?P<name>{NAME}) \s*
    (?: \{{ (?P<options> (?: {_QUOTED} | [^{{}}"'] )* ) \}} \s* )?
    (?: ,(?!\s*$) | $ )""",
    re.VERBOSE,
)
_OPTION = re.compile(
    rf"""(?P<key>{NAME}) (?: = (?: (?P<quoted>{_QUOTED}) | (?P<bare>[^\s,"']*) ) )?
    (?: [\s,]+ | $ )""",
    re.VERBOSE,
)


class PipelineError(ValueError):
    """A pass that cannot be found, loaded or registered, or an option that it does not take."""


def read_passes(text: str) -> Iterator[tuple[str, dict[str, str | None]]]:
    """Each name in `name{key=value flag},name`, with its options. A bare flag maps to None."""
    position = 0
    while position < len(text):
        found = _ENTRY.match(text, position)
        if not found:
            raise PipelineError(
                f"cannot read the list of passes at {text[position:]!r}; "
                "write 'name{option=value},name'"
            )
        yield found["name"], _read_options(found["name"], found["options"] or "")
        position = found.end()


def _read_options(pass_name: str, text: str) -> dict[str, str | None]:
    options: dict[str, str | None] = {}
    rest = re.sub(r"^[\s,]+", "", text)
    while rest:
        found = _OPTION.match(rest)
        if not found:
            raise PipelineError(
                f"cannot read the options of {pass_name} at {rest!r}; "
                """write '{flag size=8 label="two words"}'"""
            )
        options[found["key"]] = found["quoted"][1:-1] if found["quoted"] else found["bare"]
        rest = rest[found.end() :]
    return options


def suggestion(word: str, known: Iterable[str]) -> str:
    """What to tell someone who wrote `word` in place of a known one."""
    choices = list(known)
    if close := difflib.get_close_matches(word, choices, n=1):
        return f"did you mean '{close[0]}'?"
    return f"the choices are: {', '.join(choices) or 'none'}"


def _boolean(text: str) -> bool:
    if text.lower() not in ("", "true", "false", "1", "0"):
        raise ValueError(text)
    return text.lower() not in ("false", "0")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


# For each type that an option may have: how to read it, and what messages call it.
_KINDS: dict[str, tuple[Callable[[str], OptionValue], str]] = {
    "bool": (_boolean, "true or false"),
    "int": (int, "an integer"),
    "float": (_finite, "a number"),
    "str": (str, "a string"),
}


@dataclass(frozen=True)
class Option:
    """A keyword parameter of a pass's factory, as `-p` sees it."""

    parameter: inspect.Parameter
    kind: str  # a key of _KINDS
    meaning: str

    @staticmethod
    def of(pass_name: str, parameter: inspect.Parameter, meaning: str) -> Option:
        """Takes the type from the parameter's annotation, or else from its default."""
        hint = parameter.annotation
        if hint is parameter.empty:
            hint = type(parameter.default)
        # Compared as text: a postponed annotation may name things that do not exist at run time.
        written = hint if isinstance(hint, str) else inspect.formatannotation(hint)
        kind = " ".join(re.findall(r"\b(?!None\b|Optional\b|typing\b)\w+", written))
        is_keyword = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if kind not in _KINDS or not is_keyword:
            raise PipelineError(
                f"the parameter {parameter.name!r} of the pass {pass_name} cannot be an option; "
                "make it a keyword with a default or an annotation of bool, int, float or str"
            )
        return Option(parameter, kind, meaning)

    @property
    def name(self) -> str:
        """The spelling in `-p`, which has dashes for underscores."""
        return self.parameter.name.replace("_", "-")

    @property
    def is_required(self) -> bool:
        """Whether the parameter has no default."""
        return self.parameter.default is self.parameter.empty

    @property
    def usage(self) -> str:
        """How to write the option, such as `{size=INT}`."""
        return f"{{{self.name}}}" if self.kind == "bool" else f"{{{self.name}={self.kind.upper()}}}"

    def read(self, pass_name: str, text: str | None) -> OptionValue:
        """The value that `text` stands for. None is an option written with no `=`."""
        convert, description = _KINDS[self.kind]
        if text is None and self.kind != "bool":
            raise PipelineError(
                f"the option {self.name} of {pass_name} needs a value: {self.usage}"
            )
        try:
            return convert(text or "")
        except ValueError:
            raise PipelineError(
                f"the option {self.name} of {pass_name} is {description}, not {text!r}"
            ) from None
