"""A description as PDDL text."""

from oracle.syntax import ALWAYS, Junction, Literal

DUAL = {"and": "or", "or": "and", "exists": "forall", "forall": "exists"}


def domain_text(task):
    lines = ["(define (domain random)", "(:requirements :adl :derived-predicates :action-costs)"]
    if task.objects:
        lines.append(_form(":types", *task.objects))
    if task.constants:
        lines.append(_form(":constants", *_objects(task, constant=True)))
    lines.append(_form(":predicates", *(_declaration(*item) for item in task.predicates.items())))
    if task.has_costs:
        weight = ["(weight ?x - item) - number"] if task.weights else []
        lines.append(_form(":functions", "(total-cost) - number", *weight))
    for stratum in task.strata:
        for predicate, variables, body in stratum:
            lines.append(_form(":derived", _form(predicate, *_typed(variables)), _condition(body)))
    lines += [_action(schema, task.has_costs) for schema in task.schemas]
    return "\n  ".join(lines) + ")\n"


def problem_text(task):
    lines = ["(define (problem random-task)", "(:domain random)"]
    if task.objects:
        lines.append(_form(":objects", *_objects(task, constant=False)))
    values = {"(total-cost)": 0, **task.weights} if task.has_costs else {}
    numbers = [_form("=", term, _number(value)) for term, value in values.items()]
    lines += [_form(":init", *sorted(task.init), *numbers), _form(":goal", _condition(task.goal))]
    if task.has_costs:
        lines.append("(:metric minimize (total-cost))")
    return "\n  ".join(lines) + ")\n"


def _form(*words):
    return f"({' '.join(words)})"


def _typed(variables):
    return [f"{name} - {kind}" for name, kind in variables]


def _objects(task, constant):
    typed = [(name, kind) for kind, names in task.objects.items() for name in names]
    return _typed(pair for pair in typed if (pair[0] in task.constants) == constant)


def _declaration(predicate, kinds):
    return _form(predicate, *_typed((f"?x{at}", kind) for at, kind in enumerate(kinds)))


def _number(value):
    return f"{float(value):g}"


def _action(schema, has_costs):
    effects = [_effect(effect) for effect in schema.effects]
    if has_costs:
        amount = schema.cost.text({}) if isinstance(schema.cost, Literal) else _number(schema.cost)
        effects.append(_form("increase", "(total-cost)", amount))
    return (
        f"(:action {schema.name} :parameters {_form(*_typed(schema.variables))}\n"
        f"    :precondition {_condition(schema.precondition)}\n"
        f"    :effect {_form('and', *effects)})"
    )


def _effect(effect):
    text = _condition(effect.literal)
    if effect.condition != ALWAYS:
        text = _form("when", _condition(effect.condition), text)
    return _form("forall", _form(*_typed(effect.variables)), text) if effect.variables else text


def _condition(formula, positive=True):
    """Writes `imply` and outer negations where they fit, so that readers meet them too."""
    if isinstance(formula, Literal):
        return formula.text({}) if formula.positive == positive else _form("not", formula.text({}))
    if positive and formula.kind in ("exists", "forall") and _is_negative(formula.body):
        return _form("not", _condition(formula, positive=False))
    if positive and formula.kind == "or" and _is_negative(formula.parts[0]):
        premise, conclusion = formula.parts
        return _form("imply", _condition(premise, positive=False), _condition(conclusion))
    kind = formula.kind if positive else DUAL[formula.kind]
    if isinstance(formula, Junction):
        return _form(kind, *(_condition(part, positive) for part in formula.parts))
    return _form(kind, _form(*_typed([formula.variable])), _condition(formula.body, positive))


def _is_negative(formula):
    return isinstance(formula, Literal) and not formula.positive
