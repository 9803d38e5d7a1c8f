"""Holding the three evaluators to the same whole decisions."""

from kernelpick.questions.kinds import KINDS


def batch_decisions(selector, kind, problems):
    inputs = {name: [getattr(p, name) for p in problems] for name in KINDS[kind].inputs}
    columns = selector.batch(kind, **inputs)
    return [columns.decision(row) for row in range(len(problems))]


def decisions(selector, kind, problems):
    """The traced decisions, once the two other evaluators are seen to give the same."""
    traced = [selector.trace(kind, problem).decision for problem in problems]
    for problem, in_batch, decision in zip(
        problems, batch_decisions(selector, kind, problems), traced, strict=True
    ):
        alone = selector.select(kind, problem)
        assert alone == in_batch == decision, (problem, alone, in_batch, decision)
    return traced
