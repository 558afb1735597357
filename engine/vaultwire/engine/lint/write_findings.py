"""The findings that one write caused."""

from heapq import nsmallest

from vaultwire.engine.generation.lint_history import WriteFindings, subtract_findings
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.graph.names import name_key
from vaultwire.engine.lint.remedies import add_remedies
from vaultwire.engine.paths.move_chain import MoveChain
from vaultwire.schemas.findings import Finding, report_order
from vaultwire.schemas.plans import Move, Step

_MAX_SHOWN = 5


def findings_caused_by(before: Generation, steps: tuple[Step, ...], after: Generation) -> WriteFindings:
    """The most severe new findings in the written files and the notes that link to them, and how many more exist."""
    moves = [step for step in steps if isinstance(step, Move)]
    affected = {step.path for step in steps}
    touched = after.history.find_touched_paths(before.number, after.number)
    if moves:  # A move runs in a batch of its own, so it caused every change in the generation.
        affected.update(after.collect_findings() if touched is None else touched)
    elif touched and (others := touched - affected):
        for name in {name_key(path) for path in affected}:
            linkers = others.intersection(after.graph.linkers.get(name, ()))
            affected.update(path for path in linkers if after.notes.get(path) is before.notes.get(path))
    reverse_moves = MoveChain([Move(move.path, move.source) for move in reversed(moves)])
    new: list[Finding] = []
    for path in affected:
        if findings := after.findings.get(path):
            earlier = before.findings.get(reverse_moves.follow_path(path), ())
            # A move rewrites links within their lines, so a link that was faulty before has another subject now.
            known = {(each.rule, each.line) for each in subtract_findings(earlier, findings) if moves}
            new += (each for each in subtract_findings(findings, earlier) if (each.rule, each.line) not in known)
    shown = tuple(add_remedies(after, nsmallest(_MAX_SHOWN, new, report_order), guess=False))
    return shown, len(new) - len(shown)
