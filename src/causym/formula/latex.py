"""Typesetting a formula, in the part of LaTeX that matplotlib's mathtext also reads."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from causym.core.errors import InputError
from causym.formula.text import is_compound, join_terms
from causym.formula.tree import Formula, split_coefficient

_GREEK = re.compile(
    "alpha|beta|[gG]amma|[dD]elta|epsilon|zeta|eta|[tT]heta|iota|kappa|[lL]ambda|mu|nu|[xX]i|[pP]i|rho"
    "|[sS]igma|tau|[uU]psilon|[pP]hi|chi|[pP]si|[oO]mega"
)
_ESCAPES = {
    **{sign: "\\" + sign for sign in "_$%{}"},
    "#": r"\text{\#}",
    "&": r"\text{\&}",
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "'": r"{\prime}",
    "`": r"{\prime}",
    '"': r"{\prime\prime}",
}
_FENCES = {
    "abs": (r"\left|", r"\right|"),
    "floor": (r"\left\lfloor ", r"\right\rfloor "),
    "ceil": (r"\left\lceil ", r"\right\rceil "),
    "sqrt": (r"\sqrt{", "}"),
}
_COMMANDS = {
    **{name: "\\" + name for name in ("log", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "gamma": r"\Gamma",
    "round": r"\mathrm{round}",
    "safe_sqrt": r"\mathrm{SafeSqrt}",
    "safe_log": r"\mathrm{SafeLog}",
    "safe_pow": r"\mathrm{SafePow}",
}


def to_latex(formula: Formula, digits: int, symbols: Mapping[str, str]) -> str:
    if digits < 1:
        raise InputError(f"digits must be at least 1, not {digits}")
    return _Typesetter(digits, symbols).write(formula)


def name_to_latex(name: str) -> str:
    """A column's name: a letter takes its trailing digits as a subscript, and a word is set upright."""
    if match := re.fullmatch(rf"([A-Za-z]|{_GREEK.pattern})(?:_?([0-9]+)|_([A-Za-z]))?", name):
        letter = match[1] if len(match[1]) == 1 else "\\" + match[1]
        subscript = match[2] or match[3]
        return f"{letter}_{{{subscript}}}" if subscript else letter
    word = r"\mathrm{" + ("".join(map(_escape, name)) or r"\ ") + "}"
    # Or `2020` would read as a number, and `a-b` squared as a - b².
    misleads = re.search(r"(^|\s)[\d.]|[-+*/^=<>]|^\W*$", re.sub(r"\(.*\)$", "", name))
    return rf"\left[{word}\right]" if misleads else word


def _escape(character: str) -> str:
    if character.isspace() or not character.isprintable():
        return r"\ "
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isascii():
        return character if character.isalnum() else "{" + character + "}"
    if match := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")):
        letter = match[2].lower().replace("lamda", "lambda")
        letter = letter if match[1] == "SMALL" else letter.capitalize()
        if _GREEK.fullmatch(letter):
            return "{\\" + letter + "}"
    return r"\text{" + character + "}"


def _bracket(text: str) -> str:
    return rf"\left({text}\right)"


@dataclass(frozen=True)
class _Typesetter:
    digits: int
    symbols: Mapping[str, str]

    def write(self, formula: Formula) -> str:
        op, args = formula.op, formula.args
        if op == "number":
            return self.number(formula.value)
        if op == "variable":
            return self.symbols.get(formula.name) or name_to_latex(formula.name)
        if op == "add":
            return join_terms(formula, self.write)
        if op in ("mul", "inv"):
            return self.product(formula)
        if op == "pow":
            base = self.write(args[0])
            bracketed = is_compound(args[0]) or "^" in base or args[0].op in _COMMANDS
            return f"{_bracket(base) if bracketed else base}^{{{self.write(args[1])}}}"
        if op in _FENCES:
            return self.write(args[0]).join(_FENCES[op])
        return _COMMANDS[op] + _bracket(", ".join(map(self.write, args)))

    def number(self, value: float) -> str:
        rounded = float(f"{value:.{self.digits}g}")
        mantissa, _, exponent = f"{rounded:.{max(self.digits, 5)}g}".partition("e")
        if not exponent:
            return mantissa
        power = f"10^{{{int(exponent)}}}"
        return mantissa[:-1] + power if mantissa in ("1", "-1") else rf"{mantissa} \cdot {power}"

    def product(self, product: Formula) -> str:
        coefficient, factors = split_coefficient(product)
        above = [factor for factor in factors if factor.op != "inv"]
        below = [factor.args[0] for factor in factors if factor.op == "inv"]
        if abs(coefficient) != 1 or not above:
            above.insert(0, Formula("number", value=abs(coefficient)))
        text = self.factors(above, alone=bool(below))
        if below:
            text = rf"\frac{{{text}}}{{{self.factors(below, alone=True)}}}"
        return "-" + text if coefficient < 0 else text

    def factors(self, factors: list[Formula], alone: bool) -> str:
        """Factors side by side. One that stands `alone` in a fraction needs no brackets."""
        if alone and len(factors) == 1:
            return self.write(factors[0])
        text = ""
        for factor in factors:
            part = self.write(factor)
            if factor.op == "add" or part.startswith("-"):
                part = _bracket(part)
            text += (r" \cdot " if part[0].isdigit() else r"\,") + part if text else part
        return text
