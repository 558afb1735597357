"""Parses the text of an expression into a tree. The grammar is a subset of JavaScript's."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

from vaultwire.engine import paths
from vaultwire.schemas.errors import Refusal

T = TypeVar("T")
MAX_DEPTH = 100
_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>(?:[^\W0-9]|[$\x80-\U0010ffff])(?<![\s“”‘’])(?:[\w$\x80-\U0010ffff](?<![\s“”‘’]))*)
      | (?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
      | (?P<symbol>===|!==|[=!<>]=|&&|\|\||[-+*/%<>!.,:()\[\]{}])
      | (?P<end>\Z)
      | (?P<unknown>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_REGEX = re.compile(r"/((?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++)/([a-z]*)")
_UNQUOTED_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9.])")
_ESCAPE = re.compile(r"\\(?:u([0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_KEYWORDS = {"true": True, "false": False, "null": None}
_OPERATOR_GROUPS = (("||",), ("&&",), ("==", "!=", "===", "!=="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_PRECEDENCE = {operator: level for level, group in enumerate(_OPERATOR_GROUPS) for operator in group}
# What people who know SQL or Dataview write first.
_HINTS = {"=": "==", "and": "&&", "or": "||", "&": "&&", "|": "||", "in": "list.contains(value)", "?": "if(a, b, c)"}


class Node(NamedTuple):
    """`name` is the name, the operator or the pattern. A member's or a method's first child is its receiver."""

    kind: Literal["literal", "regex", "name", "member", "index", "call", "method", "unary", "binary", "list", "object"]
    position: int
    name: str = ""
    children: tuple["Node", ...] = ()
    value: object = None


class Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse_expression(source: str) -> Node:
    parser = _Parser(source)
    node = parser.parse_binary()
    if parser.token.kind != "end":
        raise parser.explain_unexpected("an operator")
    return node


def find_token_end(source: str, position: int) -> int:
    """Where the token at `position` ends, such as a string literal."""
    match = _TOKEN.match(source, position)
    assert match
    return match.end()


def explain_error(source: str, position: int, problem: str) -> Refusal:
    """An error that shows where in the expression the problem is."""
    start = max(0, position - 60)
    excerpt = ("…" if start else "") + source[start : position + 60] + ("…" if len(source) > position + 60 else "")
    return Refusal(f"{problem} (At position {position + 1} of `{excerpt}`.)")


class _Parser:
    def __init__(self, source: str) -> None:
        self._source, self._depth = source, 0
        self.token = self._read_token(0)

    def parse_binary(self, lowest: int = 0) -> Node:
        left = self._parse_unary()
        while (level := _PRECEDENCE.get(self.token.text, -1)) >= lowest:
            operator = self._advance()
            operands = [left, self.parse_binary(level + 1)]
            # A long list of alternatives is one node, so that it does not count as deep nesting.
            while operator.text in ("&&", "||") and self._accept(operator.text):
                operands.append(self.parse_binary(level + 1))
            left = Node("binary", operator.position, operator.text[:2], tuple(operands))
        return left

    def explain_unexpected(self, expected: str) -> Refusal:
        kind, text, position = self.token
        if text in ("'", '"'):
            return explain_error(self._source, position, "This string has no closing quote.")
        actual = "the end of the expression" if kind == "end" else f"`{text[:40]}`"
        hint = f" Write `{_HINTS[text.lower()]}`." if text.lower() in _HINTS else ""
        return explain_error(self._source, position, f"Expected {expected}, but found {actual}.{hint}")

    def _parse_unary(self) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise explain_error(self._source, self.token.position, f"It is nested more than {MAX_DEPTH} levels deep.")
        if self.token.text in ("!", "-", "+"):
            operator = self._advance()
            node = Node("unary", operator.position, operator.text, (self._parse_unary(),))
        else:
            node = self._parse_suffixes(self._parse_primary())
        self._depth -= 1
        return node

    def _parse_suffixes(self, node: Node) -> Node:
        while True:
            position = self.token.position
            if self._accept("["):
                node = Node("index", position, children=(node, self.parse_binary()))
                self._expect("]")
            elif self._accept("."):
                if self.token.kind != "name":
                    raise self.explain_unexpected("a name")
                name = self._advance()
                if self._accept("("):
                    node = Node("method", name.position, name.text, (node, *self._parse_list(self.parse_binary, ")")))
                else:
                    node = Node("member", name.position, name.text, (node,))
            else:
                return node

    def _parse_primary(self) -> Node:
        kind, text, position = self.token
        if text == "/" and (regex := _REGEX.match(self._source, position)):
            self.token = self._read_token(regex.end())
            return Node("regex", position, regex[1], value=regex[2])
        if kind not in ("number", "string", "name") and text not in ("(", "[", "{"):
            raise self.explain_unexpected("a value")
        if day := _UNQUOTED_DATE.match(self._source, position):  # It would be taken for two subtractions.
            raise explain_error(self._source, position, f'A date needs quotes: `date("{day[0]}")`.')
        self._advance()
        if kind == "number":
            return Node("literal", position, value=float(text))
        if kind == "string":
            return Node("literal", position, value=paths.compose(_unquote(text)))
        if text in _KEYWORDS:
            return Node("literal", position, value=_KEYWORDS[text])
        if kind == "name":
            if self._accept("("):
                return Node("call", position, text, tuple(self._parse_list(self.parse_binary, ")")))
            return Node("name", position, text)
        if text == "[":
            return Node("list", position, children=tuple(self._parse_list(self.parse_binary, "]")))
        if text == "{":
            entries = dict(self._parse_list(self._parse_entry, "}"))
            return Node("object", position, children=tuple(entries.values()), value=tuple(entries))
        node = self.parse_binary()
        self._expect(")")
        return node

    def _parse_entry(self) -> tuple[str, Node]:
        if self.token.kind not in ("string", "name"):
            raise self.explain_unexpected("a key")
        key = self._advance()
        self._expect(":")
        return key.text if key.kind == "name" else _unquote(key.text), self.parse_binary()

    def _parse_list(self, parse_item: Callable[[], T], closing: str) -> list[T]:
        items = []
        while not self._accept(closing):
            items.append(parse_item())
            if self.token.text != closing and not self._accept(","):
                raise self.explain_unexpected(f"`,` or `{closing}`")
        return items

    def _expect(self, symbol: str) -> None:
        if not self._accept(symbol):
            raise self.explain_unexpected(f"`{symbol}`")

    def _accept(self, symbol: str) -> bool:
        return self.token.text == symbol and bool(self._advance())

    def _advance(self) -> Token:
        token = self.token
        self.token = self._read_token(token.position + len(token.text))
        return token

    def _read_token(self, position: int) -> Token:
        match = _TOKEN.match(self._source, position)
        assert match and match.lastgroup
        return Token(match.lastgroup, match[match.lastgroup], match.start(match.lastgroup))


def _unquote(literal: str) -> str:
    return _ESCAPE.sub(
        lambda escape: chr(int(escape[1], 16)) if escape[1] else _ESCAPED.get(escape[2], escape[2]), literal[1:-1]
    )
