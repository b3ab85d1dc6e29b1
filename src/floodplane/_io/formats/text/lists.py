"""Find the rows of a list in JSON, Python or C. Nothing is evaluated, and nothing recurses."""

import re
from itertools import pairwise

from floodplane._io.formats.text import fields
from floodplane._io.formats.text.blocks import end_of_rows
from floodplane._io.formats.text.errors import check_limit, error_at
from floodplane._io.formats.text.layout import Span, TextLayout
from floodplane._io.formats.text.puzzle import ANSWER, LOOKAHEAD, has_words

_CELL = r"""(?:[-+.\d][-+.\w]*+|'.'|"."|(?i:true|false|nan|inf|null|none)|\w)"""
_GAP = r"(?:[\s,]++|(?:#|//)[^\r\n]*+)*+"
# A bracket alone is not enough: a packed grid may use it as a symbol, and a title may hold one.
NESTED = re.compile(
    r"""\[(?:\s|(?:#|//)[^\r\n]{0,200}+\s)*+[\[("']"""
    rf"""|(?<![\w)])\(\s*+[\[(]|\{{\s*+\{{\s*+{_CELL}\s*+,"""
)
_FLAT = re.compile(
    r"(?!(?:(?<=[=:])|(?<=[=:] )).\d++, ?\d++[\])](?![ ,]*+\[))"  # a named pair is a position
    rf"""(?:\[\s*+{_CELL}(?:,| ++[-+.\d]|\]\s*+(?:\[|\Z))|\((?:["']|[-+.\d]++,)|^\[\s*+\]\s*+\Z)"""
)
# Quoted symbols can be passed over without pairing their quotes, which takes ten times as long.
_SYMBOLS = "|".join(
    rf"[^\[\](){{}}\\\r\n{other}]*+(?<=[, ]{quote}[^{quote}, ]{quote})"
    for quote, other in ("\"'", "'\"")
)
_ROW = rf"""[\[({{](?P<row>{_SYMBOLS}|(?:[^\[\](){{}}"']++|{fields.QUOTED})*+)[\])}}]"""
_TOKEN = re.compile(rf"{_GAP}(?P<token>{_ROW}|(?P<open>[\[({{])|(?P<close>[\])}}])|)")
_BLANK = re.compile(r"[\s*`]*+")
_PLAIN_ROW = re.compile(r"[^\[\](){}<=>≤≥]+")  # as code and formulas are not
_STRING = rf"{_GAP}({fields.QUOTED})"


def find_list(text: str, plain: str, first: int) -> TextLayout | None:
    """Find the rows of the list that is the grid, from `first` on. Return None if no list is."""
    if not (found := _nested_list(plain, first) or _flat_list(plain, first)):
        return None
    rows, nesting, stop = _scan(plain, found.start())
    row = plain[slice(*rows[0])]
    separator = fields.SPACES if "," not in row and len(row.split()) > 1 else ","  # NumPy's way
    if not nesting and len(rows) == 1 and re.fullmatch(f"(?:{_STRING})++{_GAP}", row):
        strings = re.compile(_STRING).finditer(plain, *rows[0])
        rows, separator = [(each.start(1) + 1, each.end() - 1) for each in strings], fields.STRING
    layout = TextLayout(text, rows, separator, nesting or (len(rows),))
    _check_rest(layout, plain[first : found.start()], plain, stop)
    return layout


def _nested_list(text: str, first: int) -> re.Match[str] | None:
    """Find the first list of rows, unless it only follows the grid or is its answer."""
    if not (found := NESTED.search(text, first, first + LOOKAHEAD)):
        return None
    end, is_sure = end_of_rows(text, first, found.end())
    if is_sure and _PLAIN_ROW.fullmatch(text[first:end].strip().splitlines()[-1]):
        return None
    flat = _FLAT.search(text, first, found.start())
    answers = ANSWER.finditer(text, flat.end(), found.start()) if flat else ()
    is_answer = any(_BLANK.fullmatch(text, each.end(), found.start()) for each in answers)
    return None if is_answer else found


def _flat_list(text: str, first: int) -> re.Match[str] | None:
    """Find a list of cells that has only words around it, as far as any answer."""
    if not (found := _FLAT.search(text, first, first + LOOKAHEAD)):
        return None
    answer = ANSWER.search(text, found.end(), first + LOOKAHEAD)
    question = text[first : answer.start() if answer else first + LOOKAHEAD]
    others = re.sub(r"[\[(][^\])]*+[\])]?", "", question).splitlines()
    rows_outside = (line for line in others if line.strip("`,;*# \t") and "=" not in line)
    return found if all(map(has_words, rows_outside)) else None


def _scan(text: str, position: int) -> tuple[list[Span], tuple[int, ...], int]:
    """Return the innermost lists, the lengths of any around them, and where other text resumes."""
    rows: list[Span] = []
    opened: list[tuple[int, int]] = []  # where each open list starts, and the rows before it
    sizes: dict[int, int] = {}  # how many rows a list holds at each depth
    row_depth = 0
    for token in _TOKEN.finditer(text, position):
        start, depth = token.start("token"), len(opened)
        if not opened and (sizes or (rows and token["row"] is None)):
            break
        if token["open"]:
            opened.append((start, len(rows)))
            check_limit(depth + 2, "nested lists")
        elif token["row"] is not None:
            if not (cells := token["row"].rstrip().removesuffix(",").rstrip()):
                raise error_at(text, start, "this row holds no cells")
            if rows and depth != row_depth:
                raise error_at(text, start, "this row is not nested as deep as the first")
            row_depth = depth
            rows.append((start + 1, start + 1 + len(cells)))
            check_limit(len(rows), "rows")
        elif token["close"] and (size := len(rows) - opened[-1][1]):
            if sizes.setdefault(depth, size) != size:
                raise error_at(text, opened[-1][0], "this list is not as long as the first")
            opened.pop()
        elif start == len(text):
            raise error_at(text, opened[-1][0], "this list is never closed; is it cut off?")
        else:
            raise error_at(text, start, f"found {text[start]!r} where a row should be")
    counts = [*sorted(sizes.values(), reverse=True), 1]
    return rows, tuple(outer // inner for outer, inner in pairwise(counts)), start


def _check_rest(layout: TextLayout, before: str, text: str, start: int) -> None:
    """Refuse what follows a list if it could as well be the grid or one of its rows."""
    in_object = before.count("{") > before.count("}")  # whose keys come in no order
    answer = ANSWER.search(text, start) if in_object else None
    stop = answer.start() if answer else len(text)
    if other := NESTED.search(text, start, stop) if in_object else NESTED.match(text, start):
        raise error_at(text, other.start(), "a second grid; keep one to a file")
    line = re.split(r"[\r\n]", text[start : start + LOOKAHEAD], maxsplit=1)[0]
    if in_object or before.count("(") > before.count(")") or "=" in line or has_words(line):
        return
    is_as_wide = len(re.findall(r"[^\s,;`]+", line)) == layout.count(layout[0])
    if is_as_wide or line.count("]") > line.count("["):
        cause = "this may be one more row; move it into the list, or name it, as in click = [0, 0]"
        raise error_at(text, start, cause)
