"""What a mutant is, and the ways to plant one."""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Patch:
    """Puts `change(original)` in the place of an attribute."""

    owner: object
    name: str
    change: Callable

    def apply(self, monkeypatch):
        monkeypatch.setattr(self.owner, self.name, self.change(getattr(self.owner, self.name)))


@dataclass(frozen=True)
class Mutant:
    """A fault in `passes`. With the proofs off, it miscompiles the input named `shown_by`."""

    name: str
    passes: str
    shown_by: str
    patches: tuple[Patch, ...]

    def plant(self, monkeypatch):
        for patch in self.patches:
            patch.apply(monkeypatch)


MUTANTS = []


def mutants_of(passes):
    """A function that adds a mutant of these passes to MUTANTS."""
    return lambda name, shown_by, *patches: MUTANTS.append(Mutant(name, passes, shown_by, patches))


def always(owner, name, result):
    """The function returns `result` and does nothing else."""
    return Patch(owner, name, lambda _: lambda *arguments, **keywords: result)


def wrapped(owner, name, wrapper):
    """Calls go to `wrapper(original, *arguments)`."""

    def wrap(original):
        return lambda *arguments, **keywords: wrapper(original, *arguments, **keywords)

    return Patch(owner, name, wrap)


def spoiled(owner, name, spoil):
    """The function's result goes through `spoil`."""

    def wrapper(original, *arguments, **keywords):
        return spoil(original(*arguments, **keywords))

    return wrapped(owner, name, wrapper)


def wrapped_pattern(module, name, wrapper):
    """As `wrapped`, for one of the module's PATTERNS."""

    def wrap(pattern):
        def function(op, builder):
            is_offered = not pattern.when or pattern.when(op, builder.context)
            return wrapper(pattern.function if is_offered else lambda *_: None, op, builder)

        return replace(pattern, function=function, when=None)

    return Patch(
        module, "PATTERNS", lambda patterns: [wrap(p) if p.name == name else p for p in patterns]
    )


def last_plus_one(numbers):
    return [*numbers[:-1], numbers[-1] + 1]
