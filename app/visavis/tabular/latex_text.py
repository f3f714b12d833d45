"""Any text as LaTeX source that needs no package, with the width that it will take.

Widths are in ems of Computer Modern, rounded up to cover kerning.
Times and Latin Modern are no wider.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

UNICODE_MACRO = (
    "% A character that LaTeX or the font lacks prints as its code. To change that, define\n"
    "% \\unicodechar{code}{character} in the preamble.\n"
    r"\providecommand{\unicodechar}[2]{\ifdefined\Umathcode"
    r'\iffontchar\font"#1 \char"#1 \else[U+#1]\fi\else[U+#1]\fi}'
)

_ASCII_BY_WIDTH_EM = {
    0.28: "!',.:;[]il|",
    0.34: " -j",
    0.40: "()Ifrst",
    0.45: "cez",
    0.50: "0123456789$*/?\\{}`a",
    0.56: '"JS^~dghknoquvxy',
    0.59: "bp",
    0.69: "EFLPZ",
    0.79: "&+<=>@_ABCDGHKNOQRTUVXYw",
    0.92: "#%Mm",
    1.03: "W",
}
_SYMBOL_EM = 1.03
_ESCAPED = {mark: "\\" + mark for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    # At the start of a row, these two would be read as options of the \\ before them.
    "[": "{[}",
    "*": "{*}",
}
_PUNCTUATION = {"–": "{--}", "—": "{---}", "‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}"}
_TEXT_COMMANDS = (
    "ß ss æ ae Æ AE œ oe Œ OE ø o Ø O ł l Ł L ı i ¡ textexclamdown ¿ textquestiondown £ pounds "
    "§ S ¶ P † dag ‡ ddag © copyright € texteuro"
)
_T1_COMMANDS = (
    "ð dh Ð DH þ th Þ TH đ dj Đ DJ ŋ ng Ŋ NG « guillemotleft » guillemotright „ quotedblbase"
)
_MATH_COMMANDS = (
    "α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda "
    "μ mu ν nu ξ xi π pi ρ rho ς varsigma σ sigma τ tau υ upsilon φ varphi χ chi ψ psi ω omega "
    "Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega "
    "≥ geq ≤ leq ≠ neq ≈ approx ∞ infty ± pm √ surd × times ÷ div · cdot • bullet "
    "← leftarrow → rightarrow ↑ uparrow ↓ downarrow"
)
_MATH = {"−": "$-$", "°": r"$^\circ$", "′": "$'$", "″": "$''$", "…": r"$\ldots$"}
_DRAWN_ALIKE = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΧο⁄‐", "ABEZHIKMNOPTXo/-")
# For each combining mark: its accent on a letter, and on what is accented already or is Greek.
_ACCENTS = {
    "\u0300": (r"\`{%s}", r"$\grave{\mbox{%s}}$"),
    "\u0301": (r"\'{%s}", r"$\acute{\mbox{%s}}$"),
    "\u0302": (r"\^{%s}", r"$\hat{\mbox{%s}}$"),
    "\u0303": (r"\~{%s}", r"$\tilde{\mbox{%s}}$"),
    "\u0304": (r"\={%s}", r"$\bar{\mbox{%s}}$"),
    "\u0306": (r"\u{%s}", r"$\breve{\mbox{%s}}$"),
    "\u0307": (r"\.{%s}", r"$\dot{\mbox{%s}}$"),
    "\u0308": (r"\"{%s}", r"$\ddot{\mbox{%s}}$"),
    "\u030a": (r"\r{%s}", r"$\mathring{\mbox{%s}}$"),
    "\u030b": (r"\H{%s}", ""),
    "\u030c": (r"\v{%s}", r"$\check{\mbox{%s}}$"),
    "\u0323": (r"\d{%s}", ""),
    "\u0326": (r"\textcommabelow{%s}", ""),
    "\u0327": (r"\c{%s}", ""),
    "\u0328": (r"\UseTextAccent{T1}{\k}{%s}", ""),
}
_FIRST_BELOW = "\u0323"
_SCRIPTS = {"<super>": r"\textsuperscript{%s}", "<sub>": r"\textsubscript{%s}"}
_LIGATURE = re.compile(r"([-',])(?=\1)(?![-']*\})")
"""Between doubled marks, which TeX would join; `_PUNCTUATION` does that on purpose, in braces."""
_MINUS = re.compile(r"-(?<![^\s(\[]-)(?=\.?\d)")
_WORD = re.compile(r"(?:[(\[][^()\[\]]{1,22}[)\]]|\S)+")
"""A short bracket, such as an interval or a (k, p), stays in one piece."""


class _Glyph(NamedTuple):
    source: str
    width_em: float


def tidy(text: str) -> str:
    """With accents joined to their letters, and one plain space for any run of white space."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def escape(line: str) -> str:
    """The source of tidy text. A hyphen that starts a number becomes a minus sign."""
    return _LIGATURE.sub(r"\1\\/", "".join([glyph.source for glyph in _glyphs(line)]))


def width_em(line: str) -> float:
    return sum([glyph.width_em for glyph in _glyphs(line)])


def words(text: str) -> list[str]:
    return _WORD.findall(tidy(text))


def wrap(text: str, room_em: float) -> list[str]:
    """The source of each line. A word is broken with no hyphen, which might be part of a name."""
    lines: list[str] = []
    for word in words(text):
        if lines and width_em(joined := f"{lines[-1]} {word}") <= room_em:
            lines[-1] = joined
            continue
        lines.append("")
        for character in word:
            if lines[-1] and width_em(lines[-1] + character) > room_em:
                lines.append("")
            lines[-1] += character
    return [escape(line) for line in lines] or [""]


def _glyphs(line: str) -> Iterator[_Glyph]:
    return map(_glyph, _MINUS.sub("−", line))


@lru_cache(maxsize=4096)
def _glyph(character: str) -> _Glyph:
    return _known(character) or _by_code(character)


def _known(character: str) -> _Glyph | None:
    character = character.translate(_DRAWN_ALIKE)
    for em, members in _ASCII_BY_WIDTH_EM.items():
        if character in members:
            return _Glyph(_ESCAPED.get(character, character), em)
    if source := _symbol(character):
        return _Glyph(source, 1.4 if character in "…©" else _SYMBOL_EM)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks:
        return _accented(base, marks)
    # Superscripts, ligatures, fractions and the like are spelt with plainer characters.
    plainer = unicodedata.normalize("NFKC", character)
    pieces = [_known(each) for each in plainer] if plainer != character else [None]
    known = [piece for piece in pieces if piece]
    if len(known) < len(pieces):
        return None
    template = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "%s")
    source = template % "".join(piece.source for piece in known)
    return _Glyph(source, sum(piece.width_em for piece in known) + 0.05)


def _symbol(character: str) -> str | None:
    for commands, template in (
        (_TEXT_COMMANDS, r"{\%s}"),
        (_T1_COMMANDS, r"\UseTextSymbol{T1}{\%s}"),
        (_MATH_COMMANDS, r"$\%s$"),
    ):
        words = commands.split()
        if character in words[::2]:
            return template % words[2 * words[::2].index(character) + 1]
    return _PUNCTUATION.get(character) or _MATH.get(character)


def _accented(base: str, marks: list[str]) -> _Glyph | None:
    letter = _known(base)
    if letter is None or not base.isalpha() or not set(marks) <= _ACCENTS.keys():
        return None
    above = [mark for mark in marks if mark < _FIRST_BELOW]
    below = [mark for mark in marks if mark >= _FIRST_BELOW]
    source = "\\" + base if above and base in "ij" else letter.source  # Without its dot.
    for layer, mark in enumerate(above):
        on_letter, on_box = _ACCENTS[mark]
        if not (template := on_letter if base.isascii() and not layer else on_box):
            return None
        source = template % source
    for mark in below:
        source = _ACCENTS[mark][0] % source
    return _Glyph(source, max(letter.width_em, 0.5) + 0.1)


def _by_code(character: str) -> _Glyph:
    code = f"{ord(character):04X}"
    # LuaTeX takes the replacement character for a broken file.
    readable = character if character.isprintable() and character != "\ufffd" else ""
    return _Glyph(rf"\unicodechar{{{code}}}{{{readable}}}", width_em(f"[U+{code}]"))
