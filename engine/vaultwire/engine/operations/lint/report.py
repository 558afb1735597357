"""The `lint_report` operation: a dated note on the vault's health."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from vaultwire.engine.edit.prose import wrap_in_fence
from vaultwire.engine.markdown.frontmatter import render_note
from vaultwire.engine.markdown.note import content_hash
from vaultwire.engine.model.note_types import HEALTH_REPORT
from vaultwire.engine.operations.lint.findings import lint_all
from vaultwire.engine.operations.lint.graph_health import graph_health
from vaultwire.engine.paths.numbering import numbered_paths
from vaultwire.engine.writer.plan_context import PlanContext
from vaultwire.schemas.operations.lint import GraphHealth, HealthInput, LintAllInput, LintResult
from vaultwire.schemas.operations.writes import WriteInput, WriteResult
from vaultwire.schemas.plans import Plan, Put
from vaultwire.schemas.rules import RULES, SEVERITIES
from vaultwire.schemas.wording import format_count

_PER_RULE = 20


def write_report(context: PlanContext, request: WriteInput) -> Plan[WriteResult]:
    result, health = lint_all(context, LintAllInput(per_rule=_PER_RULE)), graph_health(context, HealthInput())
    preferred = f"{context.layout.kinds['log'].folder}/{context.now:%Y-%m-%d} Vault health.md"
    names = map(context.files.resolve_spelling, numbered_paths(preferred))
    path = context.files.require_free_path(next(name for name in names if not context.files.exists(name)))
    properties = {
        "type": HEALTH_REPORT,
        "created": context.now.isoformat(timespec="seconds"),
        "notes": len(context.generation.notes),
        **{f"{severity}_count": result.by_severity.get(severity, 0) for severity in SEVERITIES},
    }
    data = render_note(properties, "\n".join([*_render_findings(result), *_render_graph(health)]))
    answer = WriteResult("saved", f"Saved as {path}.", path, content_hash(data))
    return Plan(answer, (Put(path, None, data),), "health report")


def _render_findings(result: LintResult) -> Iterator[str]:
    yield f"# Vault health\n\n{format_count(result.total, 'finding')}.\n"
    for (severity, rule), group in groupby(result.findings, key=lambda finding: (finding.severity, finding.rule)):
        listed, spec = list(group), RULES[rule]
        total = result.count_group(severity, rule)
        yield f"## {rule} ({total:,})\n\n{severity.title()}. {spec.summary} {spec.remedy}\n"
        yield _fence_lines(
            f"{finding.path}:{finding.line}  {finding.message} {finding.remedy.removeprefix(spec.remedy)}".rstrip()
            for finding in listed
        )


def _render_graph(health: GraphHealth) -> Iterator[str]:
    if health.profile == "off":
        return
    yield f"## Graph\n\n{format_count(health.notes, 'note')} and {format_count(health.links, 'link')}.\n"
    yield from (f"- {name.replace('_', ' ').capitalize()}: {total:,}" for name, total in health.totals.items())
    if health.hubs:
        yield "\nMost connected:\n"
        yield _fence_lines(f"{hub.path}  {hub.incoming:,} in, {hub.outgoing:,} out" for hub in health.hubs)


def _fence_lines(lines: Iterable[str]) -> str:
    """Fence the lines as code, so that a link which a finding quotes does not cause a new finding."""
    return wrap_in_fence("\n".join(" ".join(line.splitlines()) for line in lines), "text")
