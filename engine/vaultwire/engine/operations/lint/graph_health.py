"""The `graph_health` operation: isolated notes, dead ends, separate groups and hubs."""

from vaultwire.engine.generation.context import Context
from vaultwire.engine.lint.graph_health import compute_graph_shape, graph_findings
from vaultwire.schemas.operations.lint import Component, GraphHealth, HealthInput, Hub
from vaultwire.schemas.rules import GRAPH_RULES

_PATHS_PER_COMPONENT = 5


def graph_health(context: Context, request: HealthInput) -> GraphHealth:
    generation, limit = context.generation, request.limit
    if generation.rules.graph == "off":
        return GraphHealth("off", 0, 0, {}, [], [], [], [], [], [])
    shape = generation.compute_once(compute_graph_shape)
    flagged: dict[str, list[str]] = {rule: [] for rule in GRAPH_RULES}  # Findings leave out what the config ignores.
    for finding in generation.compute_once(graph_findings):
        flagged[finding.rule].append(finding.path)
    separate = set(flagged["separate-component"])
    components = shape.components[:1] + [group for group in shape.components[1:] if group[0] in separate]
    hubs = [path for path in shape.hubs if path in flagged["hub-candidate"]]
    lists = {
        "isolated": flagged["isolated-note"],
        "unlinked": [path for path in flagged["one-way-note"] if shape.outgoing[path]],
        "dead_ends": [path for path in flagged["one-way-note"] if shape.incoming[path]],
        "missing_entries": flagged["missing-entry-note"],
    }
    return GraphHealth(
        generation.rules.graph,
        len(shape.outgoing),
        sum(shape.outgoing.values()),
        {name: len(paths) for name, paths in lists.items()} | {"components": len(components), "hubs": len(hubs)},
        lists["isolated"][:limit],
        lists["unlinked"][:limit],
        lists["dead_ends"][:limit],
        [Component(len(group), group[:_PATHS_PER_COMPONENT]) for group in components[:limit]],
        [Hub(path, shape.incoming[path], shape.outgoing[path]) for path in hubs[:limit]],
        lists["missing_entries"][:limit],
    )
