"""Reading a formula from text. Nothing in the text is ever run as code."""

import math
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import NamedTuple

from causym.core.errors import InputError, unknown_name
from causym.formula.functions import ALIASES, BINARY, UNARY
from causym.formula.tree import Formula, add, apply, multiply, number, variable

MAX_CHARACTERS = 1_000_000
MAX_TOKENS = 50_000
MAX_DEPTH = 40

PLAIN_NAME = r"[^\W\d]\w*"
OPERAND = rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<name>{PLAIN_NAME})
    |`(?P<quoted>(?:[^`]|``)*+)`"""
_TOKEN = re.compile(rf"{OPERAND}|(?P<sign>\*\*|[-+*/^(),])|(?P<stray>\S)", re.VERBOSE)
_ARITY = {**dict.fromkeys([*UNARY, "neg", "square"], 1), **dict.fromkeys(BINARY, 2)}


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(
    text: str, names: Iterable[str] | None = None, constants: Mapping[str, float] | None = None
) -> Formula:
    """The formula that `text` spells.

    `names` lists the variables allowed (any, if None), and `constants` gives names that stand for numbers.
    A name that is not an identifier goes in backticks. `pi` is the number unless it is in either list.
    """
    check_text(text)
    return Parser(text, None if names is None else set(map(str, names)), constants or {}).whole()


def check_text(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"a formula must be text, not {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the formula is longer than {MAX_CHARACTERS:,} characters")


def _tokens(text: str) -> list[_Token]:
    tokens: list[_Token] = []
    for match in _TOKEN.finditer(text):
        if len(tokens) == MAX_TOKENS:
            raise InputError(f"the formula has more than {MAX_TOKENS:,} names, numbers and signs")
        kind = str(match.lastgroup)
        tokens.append(_Token(match[kind] if kind == "sign" else kind, match[kind], match.start()))
    return [*tokens, _Token("end", "", len(text))]


class Parser:
    """Recursive descent, with Python's precedence."""

    def __init__(self, text: str, names: set[str] | None, constants: Mapping[str, float]) -> None:
        self.text, self.names, self.constants = text, names, constants
        self.pending = _tokens(text)[::-1]
        self.depth = 0

    def whole(self) -> Formula:
        formula = self.sum()
        self.expect("end", "an operator")
        return formula

    def take(self, *kinds: str) -> _Token | None:
        return self.pending.pop() if self.pending[-1].kind in kinds else None

    def expect(self, kind: str, wanted: str) -> None:
        if not self.take(kind):
            raise self.unexpected(wanted)

    def unexpected(self, wanted: str) -> InputError:
        token = self.pending[-1]
        found = "the end" if token.kind == "end" else repr(token.text[:30])
        nearby = self.text[max(token.position - 30, 0) : token.position + 30]
        return InputError(
            f"expected {wanted} but found {found} at character {token.position + 1}: {nearby!r}"
        )

    def sum(self) -> Formula:
        terms = [self.product()]
        while sign := self.take("+", "-"):
            terms.append(-self.product() if sign.kind == "-" else self.product())
        return add(*terms)

    def product(self) -> Formula:
        factors = [self.power()]
        while sign := self.take("*", "/"):
            factors.append(apply("inv", self.power()) if sign.kind == "/" else self.power())
        return multiply(*factors)

    def power(self) -> Formula:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(f"the formula is nested more than {MAX_DEPTH} deep")
        if sign := self.take("+", "-"):
            formula = -self.power() if sign.kind == "-" else self.power()
        else:
            formula = self.atom()
            if self.take("^", "**"):
                formula = formula ** self.power()
        self.depth -= 1
        return formula

    def atom(self) -> Formula:
        if token := self.take("number"):
            return number(float(token.text))
        if token := self.take("quoted"):
            return self.named(token.text.replace("``", "`"))
        if token := self.take("name"):
            if self.take("("):
                return self.call(token.text)
            if token.text == "pi" and "pi" not in self.constants and "pi" not in (self.names or ()):
                return number(math.pi)
            return self.named(token.text)
        self.expect("(", "a number, a name or '('")
        formula = self.sum()
        self.expect(")", "')'")
        return formula

    def named(self, name: str) -> Formula:
        if name in self.constants:
            value: object = self.constants[name]
            if not isinstance(value, Real):
                raise InputError(f"the constant {name!r} must be a number, not {value!r}")
            return number(float(value))
        if self.names is not None and name not in self.names:
            raise unknown_name("variable", name[:200], [*sorted(self.names), *self.constants])
        return variable(name)

    def call(self, spelling: str) -> Formula:
        function = ALIASES.get(spelling, spelling)
        if function not in _ARITY:
            raise unknown_name("function", spelling[:200], _ARITY)
        args = [self.sum()]
        while self.take(","):
            args.append(self.sum())
        self.expect(")", "')'")
        if len(args) != _ARITY[function]:
            raise InputError(f"{spelling} takes {_ARITY[function]} argument(s), not {len(args)}")
        if function == "neg":
            return -args[0]
        return args[0] ** 2 if function == "square" else apply(function, *args)
