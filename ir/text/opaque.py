"""Finds where an op of unknown syntax ends."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..core import OpaqueOp, Operation
from .scanner import CLOSERS, STRING, SUFFIX_NAME, Scanner

VALUE_OR_STRING = re.compile(rf"{STRING}|%({SUFFIX_NAME}(?:#[0-9]+)?)")

_TOKEN = re.compile(
    rf"(?P<space>(?:\s|//[^\n]*)++)|{STRING}|[%^@#!]{SUFFIX_NAME}|[\w$.]+|->|\{{-#|.",
    re.ASCII | re.DOTALL,
)
# An op with no dialect in its name is told from a clause, such as `module(@m)`, by what follows the
# word.
_SHORT_OP_NAME = (
    r"(?:return|unrealized_conversion_cast)\b(?![ \t]*[(<=\[])"
    r"|(?:call|constant)\s*[@{]|call_indirect\s*%"
    r"|module\s*(?:[@{]|attributes\b)"
)
_OP_NAME = rf"(?:[A-Za-z_][\w$]*\.[\w$.]+|{_SHORT_OP_NAME})"
_RESULT = rf"%{SUFFIX_NAME}(?:\s*:\s*[0-9]+)?"
_RESULTS_OF_OP = rf"{_RESULT}(?:\s*,\s*{_RESULT}){{0,999}}+\s*=\s*(?:{_OP_NAME}|{STRING}\s*\()"
_DEFINITIONS = re.compile(
    rf"(?P<names>{_RESULTS_OF_OP}|\^{SUFFIX_NAME}\s*\([^\n]*\)\s*:$)|{STRING}", re.MULTILINE
)
_CLAUSE_WORD = re.compile(r"[A-Za-z_]\w*+(?![$.])", re.ASCII)
_CLAUSE_VALUE = re.compile(rf"=\s*(?:{STRING}|[-%@#]?[\w$.]+)", re.ASCII)
# What follows the name of a generic op: bare operands, and then its other parts or its type.
_GENERIC_REST = r"\s*\([^:()]*\)\s*(?:[\[({]|<\s*\{|:\s*[(!])"
_NEXT_ANYWHERE = re.compile(rf'{_RESULTS_OF_OP}|"\w+\.[\w.]+"{_GENERIC_REST}|\{{-#|return\b')
_NEXT_ON_NEW_LINE = re.compile(
    rf"{_OP_NAME}|{STRING}\s*\((?![^:()]*:)|\^{SUFFIX_NAME}\s*(?::|\([^\n]*\)\s*:|\(\s*%[^\s:]+\s*:[^\n]*,\s*\n)|[#!]{SUFFIX_NAME}\s*="
)
_OPERAND_LIST = re.compile(r"\s*\(")
_CONTINUES = {",", ":", "=", "->"}


def read_opaque(scanner: Scanner) -> tuple[str, list[re.Match[str]]]:
    """The text from the op's name to the next op, without comments, indented from column 0.

    With it come the labels outside its regions, which are its successors.
    """
    text, pieces, labels = scanner.text, [], []
    open_: list[tuple[str, int]] = []
    end, previous, space = scanner.end, "", ""
    for found in _TOKEN.finditer(text, end):
        token, start = found[0], found.start()
        if found.lastgroup:
            space = token
            continue
        if not open_ and (
            token == "}" or (previous not in _CONTINUES and _starts_op(text, found, "\n" in space))
        ):
            break
        if token == '"':
            scanner.fail("this string is not closed", start)
        if token in ")]}" and (not open_ or open_.pop()[0] != token):
            scanner.fail(f"this '{token}' closes nothing", start)
        if "\n" in space:
            level = sum(closer == "}" for closer, _ in open_)
            continued = (open_[-1][0] != "}") if open_ else token not in ")]}"
            if token[0] == "^" and level > 0:
                level -= 1  # a label stands left of its block's ops
            pieces.append("\n" + "  " * (level + 1 if continued else level))
        else:
            pieces.append(space.replace("\t", " "))
        if token in "([{":
            open_.append((CLOSERS[token], start))
            scanner.check_depth(len(open_), start)
        if token[0] == "^" and len(token) > 1 and all(closer != "}" for closer, _ in open_):
            labels.append(found)
        pieces.append(token)
        end, previous, space = found.end(), token, ""
    if open_:
        scanner.fail("this bracket is not closed", open_[-1][1])
    scanner.advance(end)
    return "".join(pieces), labels


def names_defined_in(text: str) -> set[str]:
    """The names that an opaque op certainly defines: results and arguments in its regions."""
    definitions = (found["names"] for found in _DEFINITIONS.finditer(text) if found["names"])
    return {
        name for definition in definitions for name in VALUE_OR_STRING.findall(definition) if name
    }


def ops_named_in(op: OpaqueOp) -> Iterator[str]:
    """The name of an opaque op, and of each declared op that its text holds, in either form."""
    yield op.name
    for found in _TOKEN.finditer(op.text):
        token = found[0]
        if token[0] == '"' and _OPERAND_LIST.match(op.text, found.end()):
            token = token[1:-1]
        if token in Operation.registry:
            yield token


def end_of_clause(scanner: Scanner, op_start: int) -> int | None:
    """Reads a clause, if one stands outside the op's brackets.

    That is `word`, `word(...)`, `word<...>`, `word = value` or `<...>`.
    """
    before = scanner.text[op_start : scanner.position]
    if any(before.count(opener) != before.count(CLOSERS[opener]) for opener in "([{"):
        return None
    if _NEXT_ON_NEW_LINE.match(scanner.text, scanner.position):
        return None
    has_word = bool(scanner.match(_CLAUSE_WORD))
    if scanner.at("<") or (has_word and scanner.at(("(", "[")) and scanner.position == scanner.end):
        scanner.balanced()
    elif has_word:
        scanner.match(_CLAUSE_VALUE)
    else:
        return None
    return scanner.end


def _starts_op(text: str, token: re.Match[str], on_new_line: bool) -> bool:
    if token[0] in Operation.registry or _NEXT_ANYWHERE.match(text, token.start()):
        return True
    return on_new_line and bool(_NEXT_ON_NEW_LINE.match(text, token.start()))
