"""Planning a model: each distinct layer is put to the selector once."""

from typing import Any

import attrs

from kernelpick.lowering.plan import Plan, PlannedNode, Step, steps_in
from kernelpick.lowering.runs.implied import as_logged, selector_for
from kernelpick.models.model import Model, Node
from kernelpick.models.reasons import in_layout
from kernelpick.progress import each_of
from kernelpick.questions.answers import Decision
from kernelpick.questions.fields import defaults, specs
from kernelpick.questions.frameworks import Framework
from kernelpick.questions.problems import CpuOp, Layer
from kernelpick.selector import Selector


def with_settings(
    model: Model,
    *,
    fast_math: bool | None = None,
    layout: str | None = None,
    threads: int | None = None,
) -> Model:
    """A model with run-time settings applied to every node. ``None`` leaves a setting as it is."""
    settings = {"fast_math": fast_math, "layout": layout, "threads": threads}
    given = {
        name: specs(Layer)[name].read(name, value)
        for name, value in settings.items()
        if value is not None
    }
    if not given:
        return model

    def applied(node: Node) -> Node:
        if "layout" in given:
            node = in_layout(node, str(given["layout"]))
        if node.problem is None:
            return node
        changes: dict[str, Any] = {n: v for n, v in given.items() if hasattr(node.problem, n)}
        problem = attrs.evolve(node.problem, **changes)
        return attrs.evolve(node, problem=problem, stated=node.stated.union(changes))

    return attrs.evolve(model, nodes=tuple(map(applied, each_of(model.nodes, "applying settings"))))


def as_run_by(model: Model, framework: Framework | None) -> Model:
    """A model with a framework's defaults for the settings that nobody stated.

    A log states all that it can, and a value other than ACL's default is always a stated one.
    """
    if framework is None:
        return model

    def completed(node: Node) -> Node:
        layer = node.problem
        if node.evidence:
            return as_logged(node, framework)
        if not isinstance(layer, Layer):
            return node
        changes = {
            name: framework.default_for(name)
            for name in framework.settings
            if name not in node.stated and getattr(layer, name) == defaults(Layer)[name]
        }
        return attrs.evolve(node, problem=attrs.evolve(layer, **changes)) if changes else node

    return attrs.evolve(model, nodes=tuple(map(completed, model.nodes)))


def plan_model(model: Model, selector: Selector) -> Plan:
    """What runs for each node.

    On a CPU, oneDNN's own text goes through oneDNN, and what a log says ran stands.
    """
    if not any(node.evidence for node in model.nodes):
        return predict(model, selector)
    from kernelpick.lowering.runs.logged import with_log

    selector = selector_for(model, selector)
    return with_log(predict(model, selector), selector)


def predict(model: Model, selector: Selector) -> Plan:
    """The selector's own answers, for which a log is a list of shapes.

    Through a framework, only layers are planned: it does not hand other ops to ACL as they stand.
    """
    selector.chain("layer")  # An unrecorded release is an error even for a model with no layers.
    via, plans_ops = selector.via, selector.target.is_cpu and not selector.via
    decided: dict[Layer | CpuOp, tuple[Decision[Any], tuple[Step, ...]]] = {}
    nodes = []
    for node in each_of(
        as_run_by(model, selector.framework).nodes, f"{model.name} on {selector.target}"
    ):
        if node.is_lost_cpu_op and not plans_ops:
            node = Node(node.name, node.op)
        planned, problem = PlannedNode(node, via=via), node.problem
        if problem is not None and (isinstance(problem, Layer) or plans_ops):
            if problem not in decided:
                *parts, whole = steps_in(selector.trace(planned.kind, problem))
                decided[problem] = whole.decision, tuple(parts)
            planned = PlannedNode(node, *decided[problem], via=via)
        if node.assumes_quantization and selector.target.is_cpu:
            planned = planned.unverified()
        nodes.append(planned)
    overrides = tuple(plugin.name for plugin in selector.registry.overrides)
    where = selector.target.name, str(selector.release)
    return Plan(model.name, *where, tuple(nodes), overrides, via=via)
