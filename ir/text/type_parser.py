"""Parses types and attributes, which nest in one another."""

from __future__ import annotations

import hashlib
import re
from contextlib import suppress

from .. import attributes as attrs
from .. import types
from ..affine import Number
from ..attributes import Attribute
from ..floats import FLOAT_FORMATS
from ..layout import DYNAMIC
from ..source import MAX_RANK, Source
from ..types import Type
from .affine_parser import AffineParser
from .scanner import STRING, SUFFIX_NAME, tidy

# Types with no alias in them are looked up by their text, which is most of the parser's work on a
# model.
COMMON_TYPE = r"memref<[\w?]+(?:, strided<[-\w?\[\], :]*>)?>|(?:index|[if]\d+)(?![\w$.])"
_COMMON_TYPE = re.compile(COMMON_TYPE)
_INTEGER_TYPE = re.compile(r"([su]?)i([0-9]{1,8})")
_DIMENSION = re.compile(r"(?:([0-9]+)|\?|\[\s*([0-9]+)\s*\])\s*x")
_UNRANKED = re.compile(r"\*\s*x")
_TYPE_NAME = re.compile(rf"!{SUFFIX_NAME}")
_ATTRIBUTE_NAME = re.compile(rf"#{SUFFIX_NAME}")
_ALIAS_USE = re.compile(rf"{STRING}|[#!][\w$.\-]+")
_NUMBER = re.compile(r"-?(?:0x[0-9a-fA-F]+|[0-9]+(\.[0-9]*(?:[eE][-+]?[0-9]+)?)?)")
_INTEGER_ARRAY = re.compile(r"<\s*(i(?:16|32|64))\b")
_LONGEST_EXPANSION = 10_000


class TypeParser(AffineParser):
    """Reads types and attributes, and keeps their aliases."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.type_aliases: dict[str, Type] = {}
        self.attribute_aliases: dict[str, Attribute] = {}
        self._expansions: dict[str, str] = {}
        self._digests: dict[str, str] = {}
        self._interned: dict[str, Type] = {}

    def type(self) -> Type:
        """Reads a type."""
        common = _COMMON_TYPE.match(self.text, self.position)
        if common and (known := self._interned.get(common[0])):
            self.advance(common.end())
            return known
        start = self.position
        self.enter()
        try:
            parsed = self._new_type()
        except ValueError as problem:
            if type(problem) is not ValueError:
                raise
            self.fail(str(problem), start)
        self.depth -= 1
        limit = 100 * _LONGEST_EXPANSION
        if len(parsed.canonical()) > limit:
            self.fail(f"this type expands to more than the limit of {limit} characters", start)
        written = tidy(self.text[start : self.end])
        if not isinstance(parsed, types.FunctionType) or written[0] == "!":
            parsed = parsed if written == str(parsed) else parsed.spelt(written)
        return self._interned.setdefault(written, parsed)

    def type_list(self) -> list[Type]:
        """Reads one or more types, with commas between them."""
        return self.separated(self.type)

    def result_types(self) -> list[Type]:
        """Reads one type, or a list of types in parentheses."""
        return self.enclosed("(", self.type) if self.at("(") else [self.type()]

    def function_type(self) -> types.FunctionType:
        """Reads a type, and fails unless it is that of a function."""
        start = self.position
        parsed = self.type()
        if not isinstance(parsed, types.FunctionType):
            self.fail("expected a function type", start)
        return parsed

    def _new_type(self) -> Type:
        if self.at("("):
            inputs = self.enclosed("(", self.type)
            self.expect("->")
            return types.FunctionType(tuple(inputs), tuple(self.result_types()))
        if self.at("!"):
            return self._dialect_type()
        start = self.position
        word = self.word("a type")
        if integer := _INTEGER_TYPE.fullmatch(word):
            if int(integer[2]) >= 1 << 24:
                raise ValueError("an integer type is at most 16777215 bits wide")
            return types.IntegerType(int(integer[2]), integer[1])
        if word in FLOAT_FORMATS:
            return types.FloatType(word)
        if word in ("index", "none"):
            return types.INDEX if word == "index" else types.NoneType()
        if word == "token":
            return types.OpaqueType(word)
        if word == "tuple":
            return types.TupleType(tuple(self.enclosed("<", self.type)))
        if word not in ("memref", "tensor", "vector", "complex"):
            self.fail(f"expected a type, found '{word[:40]}'", start)
        self.expect("<")
        parsed = types.ComplexType(self.type()) if word == "complex" else self._shaped_type(word)
        self.expect(">")
        return parsed

    def _shaped_type(self, kind: str) -> Type:
        sizes: list[Number] = []
        scalable = set()
        ranked = kind == "vector" or not self.match(_UNRANKED)
        while ranked and (found := self.match(_DIMENSION)):
            if found[2]:
                scalable.add(len(sizes))
            digits = found[1] or found[2]
            sizes.append(self.int64(digits, found.start()) if digits else DYNAMIC)
            if len(sizes) > MAX_RANK:
                raise ValueError(f"the rank is above the limit of {MAX_RANK}")
        if DYNAMIC in sizes if kind == "vector" else scalable:
            raise ValueError(f"a {kind} cannot have a {'scalable' if scalable else 'dynamic'} size")
        element = self.type()
        if kind == "vector":
            return types.VectorType(tuple(sizes), element, frozenset(scalable))
        placement, extra = None, ""
        while self.accept(","):
            attribute = self.attribute()
            if kind == "memref" and isinstance(attribute, attrs.StridedAttr | attrs.AffineMapAttr):
                placement = attribute.value
            else:
                placement = extra or placement  # of two attributes, the first is a layout
                is_number = isinstance(attribute, attrs.IntegerAttr) and attribute.type == types.I64
                extra = str(attribute.value) if is_number else attribute.canonical()
                if attribute.value == 0:  # the default memory space
                    extra = ""
        if kind == "tensor":
            return types.TensorType(tuple(sizes) if ranked else None, element, extra)
        if not ranked:
            return types.UnrankedMemRefType(element, extra)
        return types.MemRefType(tuple(sizes), element, placement, extra)

    def _dialect_body(self) -> str:
        return self.balanced() if self.at("<") and self.position == self.end else ""

    def _dialect_type(self) -> Type:
        start = self.position
        name = self.require(_TYPE_NAME, "a type")[0]
        body = self._dialect_body()
        if not body and "." not in name:
            return self.type_aliases.get(name) or self.fail(
                f"the type alias {name} is not defined", start
            )
        parameters = self._expanded(body[1:-1].strip())
        if name in ("!llvm.ptr", "!ptr.ptr"):
            return types.PointerType(name[1:-4], "" if parameters == "0" else parameters)
        if stored := types.StoredType.registry.get(name[1:]):
            with suppress(ValueError):
                return stored(parameters)
        return types.OpaqueType(f"{name}<{parameters}>" if body else name)

    def _expanded(self, text: str) -> str:
        """`text` with each alias replaced by its meaning, unless that is too long."""
        expanded = _ALIAS_USE.sub(lambda use: self._expansions.get(use[0], use[0]), text)
        return expanded if len(expanded) < _LONGEST_EXPANSION else text

    def _digest_of_aliases(self, text: str) -> str:
        return "".join(self._digests.get(use, "") for use in _ALIAS_USE.findall(text))

    def alias_definition(self, name: str, at: int) -> Type | Attribute:
        """Reads what follows `#name =` or `!name =`."""
        if name in self._expansions:
            self.fail(f"the alias {name} is defined twice", at)
        if name.startswith("!"):
            meaning = self.type_aliases[name] = self.type()
        else:
            meaning = self.attribute_aliases[name] = self.attribute()
        text = self._expanded(meaning.canonical())
        self._expansions[name] = text
        if isinstance(meaning, attrs.ArrayAttr | attrs.DictAttr) and _is_too_deep_to_walk(meaning):
            self.attribute_aliases[name] = self.kept_as_text(meaning.canonical())
        whole = text + self._digest_of_aliases(text)
        self._digests[name] = hashlib.sha256(whole.encode(errors="surrogateescape")).hexdigest()
        return meaning

    def kept_as_text(self, written: str) -> attrs.OpaqueAttr:
        """An attribute that prints as `written`, and compares by what its aliases mean."""
        expanded = self._expanded(written)
        return attrs.OpaqueAttr(expanded, self._digest_of_aliases(expanded)).spelt(written)

    def attribute(self) -> Attribute:
        """Reads an attribute."""
        self.enter()
        parsed = self._attribute()
        self.depth -= 1
        return parsed

    def _attribute(self) -> Attribute:
        start = self.position
        if self.at("["):
            return attrs.ArrayAttr(tuple(self.enclosed("[", self.attribute)))
        if self.at("{"):
            return attrs.DictAttr(tuple(self.dictionary().items()))
        if self.at('"'):
            literal = self.string_literal()
            if self.at(":"):
                return self._typed_text(start)
            return attrs.StringAttr(attrs.unquote(literal)).spelt(literal)
        if self.at("@"):
            symbol = self.symbol()
            while self.accept("::"):
                self.symbol()
            return self._typed_text(start) if "::@" in self.text[start : self.end] else symbol
        if name := self.match(_ATTRIBUTE_NAME):
            if self._dialect_body() or "." in name[0]:
                return self._typed_text(start)
            alias = self.attribute_aliases.get(name[0]) or self.fail(
                f"the alias {name[0]} is not defined", start
            )
            return alias.spelt(name[0])
        if number := self.match(_NUMBER):
            default = types.FloatType("f64") if number[1] else types.I64
            return self._number(number, self.type() if self.accept(":") else default)
        return self._keyword_attribute()

    def _number(self, number: re.Match[str], type_: Type) -> Attribute:
        spelling = tidy(self.text[number.start() : self.end])
        if isinstance(type_, types.FloatType) and (number[1] or "x" in number[0]):
            return attrs.LiteralAttr(number[0], type_).spelt(spelling)
        if number[1] or not isinstance(type_, types.IntegerType | types.IndexType):
            self.fail(f"{number[0][:40]} is not a literal of type {type_}", number.start())
        value, bits = self.to_integer(number[0], number.start()), type_.inherent_bits or 64
        if not -(1 << bits - 1) <= value < 1 << bits:
            self.fail(f"{number[0][:40]} does not fit in {type_}", number.start())
        return attrs.IntegerAttr(value, type_).spelt(spelling)

    def _typed_text(self, start: int) -> Attribute:
        if self.accept(":"):
            self.type()
        return self.kept_as_text(tidy(self.text[start : self.end]))

    def _keyword_attribute(self) -> Attribute:
        start = self.position
        word = found[0] if (found := self.match(attrs.BARE_NAME)) else ""
        if word == "unit":
            return attrs.UNIT
        if word in ("true", "false"):
            return attrs.IntegerAttr(int(word == "true"), types.I1)
        if word in ("affine_map", "affine_set", "strided"):
            self.expect("<")
            if word == "strided":
                parsed = self._strided()
            elif word == "affine_map":
                parsed = attrs.AffineMapAttr(self.affine_map())
            else:
                parsed = attrs.AffineSetAttr(self.affine_set())
            self.expect(">")
            return parsed.spelt(tidy(self.text[start : self.end]))
        if word in ("dense", "dense_resource", "sparse"):
            literal = word + self.balanced()
            self.expect(":")
            return attrs.LiteralAttr(literal, self.type())
        if word == "array" and (element := self.match(_INTEGER_ARRAY)):
            values = self.separated(self.integer) if self.accept(":") else []
            self.expect(">")
            return attrs.IntegersAttr(tuple(values), element[1])
        if word in ("array", "loc", "distinct"):
            return self.kept_as_text(
                word + self.balanced() + (self.balanced() if word == "distinct" else "")
            )
        if not word and not self.at(("(", "!")):
            self.expected("an attribute")
        self.advance(start)
        return attrs.TypeAttr(self.type())

    def _strided(self) -> Attribute:
        def number() -> Number:
            return DYNAMIC if self.accept("?") else self.integer()

        strides, offset = tuple(self.enclosed("[", number)), 0
        if self.accept(","):
            self.expect("offset", ":")
            offset = number()
        return attrs.StridedAttr(types.Strided(strides, offset))

    def symbol(self) -> attrs.SymbolAttr:
        """Reads `@name`."""
        self.expect("@")
        return attrs.SymbolAttr(self.name("a symbol name"))

    def dictionary(self) -> dict[str, Attribute]:
        """Reads `{key = value, flag}`."""
        entries: dict[str, Attribute] = {}

        def entry() -> None:
            start = self.position
            if (key := self.name("an attribute name")) in entries:
                self.fail(f"the attribute '{key}' is given twice", start)
            entries[key] = self.attribute() if self.accept("=") else attrs.UNIT

        self.enclosed("{", entry)
        return entries

    def trailing_location(self) -> str:
        """Reads `loc(...)` if it is there, and returns its text."""
        return "loc" + self.balanced() if self.accept("loc") else ""


def _is_too_deep_to_walk(attribute: Attribute) -> bool:
    """Aliases of aliases can double a list each time. Such a one is compared by its digest."""
    parts = [attribute]
    for part in parts:
        if isinstance(part, attrs.ArrayAttr):
            parts += part.value
        elif isinstance(part, attrs.DictAttr):
            parts += (value for _, value in part.value)
        if len(parts) > len(attribute.value) + _LONGEST_EXPANSION:
            return True
    return False
