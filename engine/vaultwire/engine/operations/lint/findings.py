"""The `lint` and `lint_all` operations: the current findings, or those added and resolved since a generation."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, islice
from operator import attrgetter

from vaultwire.engine import paths
from vaultwire.engine.generation.context import Context
from vaultwire.engine.generation.lint_history import Findings, diff_findings
from vaultwire.engine.generation.lookup import find_file_or_folder
from vaultwire.engine.generation.snapshot import Generation
from vaultwire.engine.generation.summaries import carry_summary
from vaultwire.engine.lint.graph_health import graph_findings
from vaultwire.engine.lint.remedies import add_id, add_remedies
from vaultwire.engine.text.page_budget import choose_budget, fit_pages
from vaultwire.schemas.errors import Refusal
from vaultwire.schemas.findings import Finding, describe_unknown_rule, report_order
from vaultwire.schemas.operations.base import DATA_NOTICE
from vaultwire.schemas.operations.lint import LintAllInput, LintInput, LintResult, Selection
from vaultwire.schemas.paging import paginate_lists
from vaultwire.schemas.rules import GRAPH_RULES, RULES, SEVERITIES, Severity

_DEFAULT_LIMIT = 100
_get_position = attrgetter("path", "line", "column")

_Groups = dict[tuple[Severity, str], list[Finding]]  # By severity and rule. Each list is in order of position.


def lint(context: Context, request: LintInput) -> LintResult:
    return _list_findings(context, request, request.limit or _DEFAULT_LIMIT, None)


def lint_all(context: Context, request: LintAllInput) -> LintResult:
    return _list_findings(context, request, request.limit, request.per_rule)


def _list_findings(
    context: Context, request: LintInput | LintAllInput, limit: int | None, per_rule: int | None
) -> LintResult:
    generation, history, offset = context.generation, context.generation.history, request.offset
    if request.rule and request.rule not in RULES:
        raise Refusal(f"{describe_unknown_rule(request.rule)}.")
    path, before, resolved = _resolve_path_filter(generation, request), None, None
    current = generation.collect_findings()  # For a caller who is limited to folders, this also lets `since` name it.
    if request.since is not None and request.run in (None, history.run):
        before = generation.find_earlier_findings(context.caller, request.since)
    if before is None:
        groups = _filter_groups(_group_current_findings(generation, path, request.rule), request)
    else:
        groups, resolved_groups = (
            _filter_groups(_group_findings(each for each in side if paths.is_within(each.path, path)), request)
            for side in diff_findings(before, current)
        )
        resolved = list(chain.from_iterable(resolved_groups.values()))
    by_rule, by_severity = Counter[str](), Counter[str]()
    for (severity, rule), group in groups.items():
        by_rule[rule] += len(group)
        by_severity[severity] += len(group)
    listed = chain.from_iterable(islice(group, per_rule) for group in groups.values())
    (page, resolved_page), next_offset = paginate_lists([listed, resolved or ()], offset, limit)
    (page, resolved_page), next_offset = fit_pages(
        [add_remedies(generation, page), map(add_id, resolved_page)],
        offset,
        next_offset,
        choose_budget(context.caller, request.limit, by_rule),
    )
    return LintResult(
        page,
        by_rule.total(),
        dict(by_rule),
        dict(by_severity),
        history.run,
        resolved=None if resolved is None else resolved_page,
        total_resolved=None if resolved is None else len(resolved),
        reset=request.since is not None and before is None,
        next_offset=next_offset,
        unwritten=len(groups.get(("info", "unresolved-link"), ())),
        notice=DATA_NOTICE,
    )


def _resolve_path_filter(generation: Generation, request: Selection) -> str:
    try:
        return find_file_or_folder(generation, request.path or "")
    except Refusal:
        if request.since is None:
            raise
        return paths.normalize(request.path or "")  # The file that is being followed may have been deleted.


def _group_current_findings(generation: Generation, path: str, rule: str | None) -> _Groups:
    """Graph rules are left out, unless the profile is strict, or the rule is asked for or has a severity set."""
    if path in generation.graph.names:
        groups = _group_findings(generation.findings.get(path, ()))
    elif path:
        findings = generation.collect_findings()
        groups = _group_findings(each for file in findings if paths.is_within(file, path) for each in findings[file])
    else:
        groups = _group_all_findings(generation)
    config = generation.rules
    enabled = {name for name, severity in config.severity.items() if severity != "off"}
    wanted = GRAPH_RULES.keys() if config.graph == "strict" else GRAPH_RULES.keys() & {*enabled, rule}
    if not wanted or (rule and rule not in wanted):
        return groups
    extra = generation.compute_once(graph_findings)
    return groups | _group_findings(each for each in extra if each.rule in wanted and paths.is_within(each.path, path))


def _group_all_findings(generation: Generation) -> _Groups:
    findings = generation.collect_findings()

    def patch(last: _Groups, changed: set[str], before: Findings) -> _Groups:
        old, new = (
            _group_findings(each for path in changed for each in side.get(path, ())) for side in (before, findings)
        )
        groups = last | {key: last.get(key, []).copy() for key in (*old, *new)}
        for key, removed in old.items():
            for finding in removed:  # All findings of a changed file go, so any one at this position will do.
                del groups[key][bisect_left(groups[key], _get_position(finding), key=_get_position)]
        for key, added in new.items():
            for finding in added:
                insort(groups[key], finding, key=_get_position)
        return {key: group for key, group in groups.items() if group}

    def build() -> _Groups:
        return _group_findings(chain.from_iterable(map(findings.__getitem__, sorted(findings))))

    return carry_summary(generation, "findings", (findings,), build, patch)


def _group_findings(findings: Iterable[Finding]) -> _Groups:
    groups: defaultdict[tuple[Severity, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.severity, finding.rule].append(finding)
    return {key: sorted(group, key=_get_position) for key, group in groups.items()}


def _filter_groups(groups: _Groups, request: Selection) -> _Groups:
    """The groups that the request asks for, in the order of a report."""
    severities = SEVERITIES[: SEVERITIES.index(request.severity or "info") + 1]
    wanted = (key for key in groups if key[0] in severities and (not request.rule or key[1] == request.rule))
    return {key: groups[key] for key in sorted(wanted, key=lambda key: report_order(groups[key][0]))}
