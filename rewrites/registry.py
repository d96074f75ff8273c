"""The passes by name: built in, registered by a program, or installed by another package."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from .driver import Pass
from .options import NAME, Option, PipelineError, read_passes, suggestion
from .patterns import Pattern

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

ENTRY_POINT_GROUP = "unview.passes"

PassBody = Pass | Pattern | Sequence[Pattern]
PassSource = Callable[..., PassBody] | PassBody
Source = TypeVar("Source", bound=PassSource)


@dataclass(frozen=True)
class Registration:
    """A pass that `-p` can name."""

    name: str
    summary: str
    source: PassSource
    options: Mapping[str, Option]

    def build(self, given: Mapping[str, str | None]) -> Pass:
        """Makes the pass, with those of the given options that it has."""
        arguments = {}
        for name, option in self.options.items():
            if name in given:
                arguments[option.parameter.name] = option.read(self.name, given[name])
            elif option.is_required:
                raise PipelineError(f"{self.name} needs the option {option.usage}")
        try:
            body = self.source(**arguments) if callable(self.source) else self.source
        except ValueError as error:
            raise PipelineError(f"{self.name}: {error}") from error
        if not _is_body(body):
            raise PipelineError(
                f"the factory of {self.name} must return a Pass, a pattern or a list of patterns, "
                f"not {body!r}"
            )
        if isinstance(body, Pass):
            return replace(body, name=self.name)
        return Pass(self.name, [body] if isinstance(body, Pattern) else body)


@dataclass(frozen=True)
class Pipeline:
    """A name for a list of passes. It reaches its goal whatever the `optional` ones miss."""

    members: Sequence[str]
    optional: Sequence[str] = ()


PASSES: dict[str, Registration] = {}
PIPELINES: dict[str, Pipeline] = {}
BUILT_IN: set[str] = set()


def register_pass(
    name: str, summary: str = "", *, options: Mapping[str, str] | None = None
) -> Callable[[Source], Source]:
    """A decorator that gives a pass a name for `optimize` and `-p`.

    It takes a Pass, a pattern, a list of patterns, or a factory that returns one of these. The
    factory's keyword parameters are the pass's options, and it may raise ValueError to reject their
    values. `--list-passes` shows `summary`, or else the first line of the factory's docstring, and
    what `options` says of each option. Raises PipelineError if the name is taken.
    """
    if not isinstance(name, str) or not re.fullmatch(NAME, name):
        raise PipelineError(f"the name of a pass has letters, digits, '-' and '_', unlike {name!r}")

    def register(source: Source) -> Source:
        if name in PASSES or name in PIPELINES:
            raise PipelineError(f"the name {name!r} is taken by another pass or pipeline")
        if callable(source):
            first_line = (inspect.getdoc(source) or "").partition("\n")[0]
            own_options = _options_of(name, source, options or {})
            PASSES[name] = Registration(name, summary or first_line, source, own_options)
        elif _is_body(source):
            PASSES[name] = Registration(name, summary, source, {})
        else:
            raise PipelineError(
                f"a {type(source).__name__} is not a Pass, a pattern, a list of patterns "
                "or a function that returns one of these"
            )
        return source

    return register


def _is_body(thing: object) -> bool:
    if isinstance(thing, list | tuple):
        return all(isinstance(item, Pattern) for item in thing)
    return isinstance(thing, Pass | Pattern)


def _options_of(
    pass_name: str, factory: Callable[..., object], meanings: Mapping[str, str]
) -> dict[str, Option]:
    options = {}
    for parameter in inspect.signature(factory).parameters.values():
        name = parameter.name.replace("_", "-")
        options[name] = Option.of(pass_name, parameter, meanings.get(name, ""))
    _check_known(pass_name, meanings, list(options))
    return options


def _check_known(pass_name: str, given: Mapping[str, object], known: Sequence[str]) -> None:
    for key in given:
        if key not in known:
            raise PipelineError(f"{pass_name} has no option {key!r}; {suggestion(key, known)}")


def passes_named(text: str) -> Iterator[Pass]:
    """The passes that a text such as `default{keep-contiguous},scalarize` stands for."""
    for name, given in read_passes(text):
        if name not in PASSES and name not in PIPELINES:
            _load(name, _installed())
        pipeline = PIPELINES.get(name, Pipeline([name]))
        members = [PASSES[member] for member in pipeline.members]
        _check_known(name, given, [key for member in members for key in member.options])
        for member in members:
            pass_ = replace(member.build(given), is_repeatable=member.name in BUILT_IN)
            yield replace(pass_, is_optional=True) if member.name in pipeline.optional else pass_


def load_installed_passes() -> list[PipelineError]:
    """Registers every pass that another package has installed, and returns what went wrong."""
    installed, problems = _installed(), []
    for name in sorted(installed.names):
        try:
            _load(name, installed)
        except PipelineError as problem:
            problems.append(problem)
    return problems


def _installed() -> EntryPoints:
    from importlib.metadata import entry_points  # slow, and most runs never need it

    return entry_points(group=ENTRY_POINT_GROUP)


def _load(name: str, installed: EntryPoints) -> None:
    if name not in installed.names:
        known = dict.fromkeys([*PASSES, *PIPELINES, *sorted(installed.names)])
        raise PipelineError(f"there is no pass {name!r}; {suggestion(name, known)}")
    targets = sorted({entry.value for entry in installed.select(name=name)})
    if len(targets) > 1:
        raise PipelineError(f"the pass {name!r} is installed twice: {' and '.join(targets)}")
    try:
        source = installed[name].load()
        # Importing its module has registered the pass already if it has the decorator.
        if name not in PASSES or PASSES[name].source is not source:
            register_pass(name)(source)
    except Exception as error:
        cause = error if isinstance(error, PipelineError) else f"{type(error).__name__}: {error}"
        raise PipelineError(f"cannot load the pass {name!r} from {targets[0]}: {cause}") from error
