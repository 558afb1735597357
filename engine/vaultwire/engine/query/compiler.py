"""Compiles an expression's tree to closures, which are evaluated for batches of rows.

Names are looked up in tables at compile time, so a wrong one fails the call even if no row would reach it. A part that
does not depend on the row is evaluated once.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import repeat

from vaultwire.engine.query import functions, operators
from vaultwire.engine.query.columns import (
    Compiled,
    apply_callback,
    cache_by_row,
    choose_branch,
    combine,
    join_conditions,
    make_constant,
    negate,
)
from vaultwire.engine.query.files import FILE_FIELDS, TASK_FIELDS, VaultReader
from vaultwire.engine.query.members import PREDICATES, call_method, read_element
from vaultwire.engine.query.properties import parse_date
from vaultwire.engine.query.rows import Rows
from vaultwire.engine.query.syntax import MAX_DEPTH, Node, explain_error, parse_expression
from vaultwire.engine.query.values import TYPE_NAMES, EvaluationError, File, Regex, Value
from vaultwire.engine.text.patterns import compile_pattern
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.wording import suggest_name

_LIST_CALLBACKS = {"filter": 1, "map": 1, "reduce": 2}  # With the numbers of arguments that they take.
# What people who know JavaScript or Dataview write first, where the spelling would suggest something else.
_USUAL_NAMES = {"includes": "contains", "inlinks": "backlinks", "outlinks": "links", "dur": "duration"}
_VALUE_ERRORS = (EvaluationError, ArithmeticError, ValueError, OSError)


class RowError(Refusal):
    """An expression is sound, but one row's values do not suit it."""


class Compiler:
    """Compiles the expressions of one query, which share its formulas and its `this`."""

    def __init__(self, vault: VaultReader, formulas: Mapping[str, str], this: str | None, has_tasks: bool) -> None:
        self.vault = vault
        self._formulas, self._this, self._has_tasks = formulas, this, has_tasks
        self.unknown_properties: list[str] = []
        self.field_names: list[str] = []  # The inline fields that are read.
        self._compiled_formulas: dict[str, Compiled | None] = {}  # None while it is being compiled.
        self._source, self._depth = "", 0
        self._variables: frozenset[str] = frozenset()

    def compile(self, source: str, variables: Iterable[str] = ()) -> Compiled:
        return self.compile_tree(source, parse_expression(source), variables)

    def compile_tree(self, source: str, node: Node, variables: Iterable[str] = ()) -> Compiled:
        outer = self._source, self._variables
        self._source, self._variables = source, frozenset(variables)
        compiled = self._compile(node)
        self._source, self._variables = outer
        return compiled

    def _compile(self, node: Node) -> Compiled:
        self._depth += 1
        compiled = self._compile_node(node) if self._depth <= MAX_DEPTH else None
        self._depth -= 1
        if compiled is None or compiled.depth > MAX_DEPTH:
            raise self._error(node, f"It is nested more than {MAX_DEPTH} levels deep, counting the formulas it uses.")
        if not compiled.is_constant:
            return compiled
        try:
            return make_constant(compiled.get_constant())
        except RowError as error:
            raise Refusal(str(error)) from None

    def _compile_node(self, node: Node) -> Compiled:
        match node.kind:
            case "literal":
                return make_constant(node.value)
            case "regex":
                return self._compile_regex(node, str(node.value))
            case "name":
                return self._compile_name(node)
            case "member":
                return self._compile_member(node, node.name)
            case "index" if isinstance(key := node.children[1].value, str) and node.children[1].kind == "literal":
                return self._compile_member(node, key)
            case "method":
                return self._compile_method(node)
            case "call":
                return self._compile_call(node)
        operands = [self._compile(child) for child in node.children]
        match node.kind:
            case "index":
                return self._apply(node, partial(read_element, self.vault), operands)
            case "list":
                return self._apply(node, lambda *items: list(items), operands)
            case "object":
                keys = node.value
                assert isinstance(keys, tuple)
                return self._apply(node, lambda *items: dict(zip(keys, items, strict=True)), operands)
            case "unary" if node.name == "!":
                return combine(negate(operands[0].evaluate), operands)
            case "unary":
                return self._apply(node, operators.ARITHMETIC["*"], [*operands, make_constant(float(f"{node.name}1"))])
        if node.name in ("&&", "||"):
            return combine(join_conditions([operand.evaluate for operand in operands], node.name == "&&"), operands)
        if node.name in operators.COMPARISONS:
            return self._compile_comparison(node, *operands)
        return self._apply(node, operators.ARITHMETIC[node.name], operands)

    def _compile_regex(self, node: Node, flags: str) -> Compiled:
        if unknown := set(flags) - set("gimsu"):
            raise self._error(node, f"`{min(unknown)}` is not a flag. The flags are g, i, m, s and u.")
        inline_flags = "".join(f"(?{flag})" for flag in flags if flag in "ims")
        try:
            return make_constant(
                Regex(f"/{node.name}/{flags}", compile_pattern(inline_flags + node.name), "g" in flags)
            )
        except Refusal as refusal:
            raise self._error(node, str(refusal)) from None

    def _compile_name(self, node: Node) -> Compiled:
        name = node.name
        if name in self._variables:
            return Compiled(lambda rows: rows.variables[name])
        if name == "this":
            if self._this is None:
                raise self._error(node, "`this` has no meaning here. Give a note's path as the argument `this`.")
            return make_constant(File(self._this))
        if name == "file":
            return Compiled(lambda rows: list(map(File, rows.paths)))
        if name == "note":
            return Compiled(lambda rows: list(map(self.vault.read_properties, rows.paths)))
        return self._compile_property(name)

    def _compile_property(self, name: str) -> Compiled:
        read = self.vault.make_property_reader(name)
        if not self.vault.list_spellings(name):
            self.unknown_properties.append(name)
        return Compiled(lambda rows: list(map(read, rows.notes)))

    def _compile_member(self, node: Node, name: str) -> Compiled:
        vault, receiver = self.vault, node.children[0]
        match receiver.name if receiver.kind == "name" and receiver.name not in self._variables else None:
            case "note":
                return self._compile_property(name)
            case "formula":
                return self._compile_formula(node, name)
            case "fields":
                self.field_names.append(name)
                read_field = vault.make_field_reader(name)
                return Compiled(lambda rows: list(map(read_field, rows.notes, rows.tasks or repeat(None))))
            case "file":
                self._require_known(node, name, FILE_FIELDS, "a field of `file`")
                return Compiled(lambda rows: list(map(FILE_FIELDS[name], repeat(vault), rows.paths)))
            case "task":
                self._require_known(node, name, TASK_FIELDS, "a field of `task`")
                if not self._has_tasks:
                    raise self._error(node, "`task` has fields only when `source` is `tasks`.")
                return Compiled(lambda rows: list(map(TASK_FIELDS[name], repeat(vault), rows.paths, rows.tasks)))
            case "this" if name != "file":
                path = self._compile(receiver).get_constant().path
                note = vault.generation.notes.get(path)
                return make_constant(
                    vault.read_properties(path) if name == "note" else vault.make_property_reader(name)(note)
                )
        return self._apply(node, lambda value: read_element(vault, value, name), [self._compile(receiver)])

    def _compile_formula(self, node: Node, name: str) -> Compiled:
        self._require_known(node, name, self._formulas, "a formula of this base")
        if name not in self._compiled_formulas:
            self._compiled_formulas[name] = None
            formula = self.compile(self._formulas[name])
            self._compiled_formulas[name] = combine(cache_by_row(formula.evaluate), [formula])
        if (compiled := self._compiled_formulas[name]) is None:
            raise self._error(node, f"The formula `{name}` depends on itself.")
        return compiled

    def _compile_call(self, node: Node) -> Compiled:
        if node.name in (*functions.METHODS, *_LIST_CALLBACKS) and node.name not in functions.FUNCTIONS:
            raise self._error(node, f"`{node.name}` is a method. Call it on a value: `value.{node.name}(…)`.")
        self._require_known(node, node.name, ["if", *functions.FUNCTIONS], "a function")
        operands = [self._compile(child) for child in node.children]
        if node.name == "if":
            self._require_arguments(node, len(operands) in (2, 3), len(operands))
            test, then, otherwise, *_ = (operand.evaluate for operand in [*operands, make_constant(None)])
            return combine(choose_branch(test, then, otherwise), operands)
        function, vault = functions.FUNCTIONS[node.name], self.vault
        self._require_arguments(node, _accepts(function, 1 + len(operands)), len(operands))
        if node.name == "date" and node.children[0].kind == "literal" and isinstance(node.children[0].value, str):
            self._require_date(node, node.children[0].value)
        compiled = self._apply(node, partial(function, vault), operands)
        return compiled._replace(is_constant=False) if node.name == "random" else compiled

    def _compile_method(self, node: Node) -> Compiled:
        name, vault = node.name, self.vault
        self._require_known(node, name, [*functions.METHODS, *_LIST_CALLBACKS], "a method")
        if name in _LIST_CALLBACKS:
            return self._compile_list_callback(node)
        by_type, operands = functions.METHODS[name], [self._compile(child) for child in node.children]
        fits = all(_accepts(method, 1 + len(operands)) for method in by_type.values())
        self._require_arguments(node, fits, len(operands) - 1)

        # The two commonest filters are worth preparing once, instead of for each row.
        receiver = node.children[0]
        is_plain = (receiver.kind, receiver.name) == ("name", "file") and all(part.is_constant for part in operands[1:])
        if is_plain and name == "hasTag":
            has_tag = functions.make_tag_test(*(operand.get_constant() for operand in operands[1:]))
            return Compiled(lambda rows: [note is not None and has_tag(note.tags) for note in rows.notes])
        if is_plain and name == "inFolder":
            is_in_folder = functions.make_folder_test(operands[1].get_constant())
            return Compiled(lambda rows: list(map(is_in_folder, rows.paths)))

        def choose_method(types: set[type], *_: set[type]) -> Callable[..., Value] | None:
            methods = {by_type.get(TYPE_NAMES[kind]) for kind in types}
            return partial(method, vault) if len(methods) == 1 and (method := methods.pop()) else None

        return self._apply(node, partial(call_method, vault, name), operands, choose_method)

    def _compile_list_callback(self, node: Node) -> Compiled:
        """`filter`, `map` and `reduce` evaluate their first argument once for each element."""
        name = node.name
        self._require_arguments(node, len(node.children) - 1 == _LIST_CALLBACKS[name], len(node.children) - 1)
        variables = self._variables | {"value", "index"} | ({"acc"} if name == "reduce" else set())
        receiver, callback = (
            self._compile(node.children[0]),
            self.compile_tree(self._source, node.children[1], variables),
        )
        initial = self._compile(node.children[2]) if name == "reduce" else make_constant(None)
        evaluate = apply_callback(name, receiver.evaluate, callback.evaluate, initial.evaluate, self.vault.budget)
        return combine(evaluate, [receiver, callback, initial])

    def _compile_comparison(self, node: Node, left: Compiled, right: Compiled) -> Compiled:
        compare, text = operators.COMPARISONS[node.name], right.get_constant() if right.is_constant else None

        if _is_task_status(node.children[0]) and isinstance(text, str) and len(text) != 1:
            raise self._error(node, "`task.status` is the one character in the box. Use `task.open` or `task.done`.")

        def compare_with_text(value: Value, _: Value) -> Value:
            # `due < "next week"` would be false for every row, and look like no result.
            if isinstance(value, datetime):
                raise EvaluationError(f'`{text!s:.40}` is not a date. Write YYYY-MM-DD, or `today() + "7d"`.')
            return compare(value, text)

        is_no_date = node.name in operators.ORDERINGS and isinstance(text, str) and not parse_date(text)
        choose_operator = partial(operators.find_plain_comparison, node.name)
        return self._apply(node, compare_with_text if is_no_date else compare, [left, right], choose_operator)

    def _apply(
        self,
        node: Node,
        function: Callable[..., Value],
        operands: Sequence[Compiled],
        specialize: Callable[..., Callable[..., Value] | None] | None = None,
    ) -> Compiled:
        """Call `function` with the operands' values for each row, and say where it failed if it does.

        `specialize` gets the set of types in each operand's column, and may return a quicker function for those.
        """
        source, budget = self._source, self.vault.budget
        is_predicate = node.name in PREDICATES or node.name in operators.COMPARISONS

        def evaluate(rows: Rows) -> Sequence[Value]:
            budget.check_time()
            columns = [operand.evaluate(rows) for operand in operands]
            chosen = (specialize and specialize(*(set(map(type, column)) for column in columns))) or function
            values = map(chosen, *columns) if operands else (chosen() for _ in rows.paths)
            results: list[Value] = []
            try:
                results.extend(values if is_predicate else map(budget.charge_for, values))
            except _VALUE_ERRORS as error:
                problem = str(error) if isinstance(error, EvaluationError) else "A number or a date is out of range."
                place = f"In {path}: " if (path := rows.paths[len(results)]) else ""
                raise RowError(place + str(explain_error(source, node.position, problem))) from None
            return results

        return combine(evaluate, operands)

    def _require_known(self, node: Node, name: str, names: Iterable[str], what: str) -> None:
        if name not in (names := list(names)):
            nearest = _USUAL_NAMES.get(name, name)
            hint = suggest_name(nearest, names) or (f" These are: {', '.join(sorted(names))}." if names else "")
            raise self._error(node, f"`{name[:80]}` is not {what}.{hint}")

    def _require_arguments(self, node: Node, fits: bool, count: int) -> None:
        if not fits:
            raise self._error(node, f"`{node.name}` does not take {count} argument{'' if count == 1 else 's'}.")

    def _require_date(self, node: Node, text: str) -> None:
        if parse_date(text) is None:
            raise self._error(node, f"`{text[:40]}` is not a date. Write it as YYYY-MM-DD or YYYY-MM-DD HH:mm:ss.")

    def _error(self, node: Node, problem: str) -> Refusal:
        return explain_error(self._source, node.position, problem)


def _is_task_status(node: Node) -> bool:
    return node.kind == "member" and (node.children[0].name, node.name) == ("task", "status")


def _accepts(function: Callable[..., Value], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True
