"""Follows a plan's `configuration` from a value that is unknown until apply to the resources that it comes from."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from auditor.resources.kind import T
from auditor.resources.snapshot import Json
from auditor.sources.terraform.document import Block, Call, Document, Instance, Module

Key = str | int | None
Found = tuple[Instance, str]
"""A resource, and the attribute of it that is referred to, if the configuration says."""

_STEP = re.compile(r'([\w-]+)(?:\[("(?:[^"\\]|\\.)*"|\d+)\])?')
MAX_STEPS = 200
"""For one attribute. Past it the trail counts as lost, which keeps the cost linear."""


class Lost(Exception):
    """The trail leads where a plan does not show, as through a local value."""


def steps(address: str) -> list[tuple[str, Key]]:
    return [(name, json.loads(key, strict=False) if key else None) for name, key in _STEP.findall(address)]


Path = tuple[tuple[str, Key], ...]
"""A module instance: the name and key of each call that leads to it."""


def path_of(instance: Instance) -> Path:
    return tuple(steps(instance.module_address)[1::2])


def expressions_at(expression: Any, path: Sequence[str]) -> Iterator[Json]:
    """The expressions for an attribute, in every block on the way to it."""
    if isinstance(expression, list):
        for block in expression:
            yield from expressions_at(block, path)
    elif isinstance(expression, dict):
        if not path or "references" in expression:
            yield expression
        elif path[0] in expression:
            yield from expressions_at(expression[path[0]], path[1:])


class References:
    def __init__(self, document: Document, instances: Sequence[Instance], project_id: Callable[[str], str]) -> None:
        self._document, self._steps_left = document, 0
        self.project_id = project_id
        """Gives a project's ID for its number, where that is known."""
        self._blocks: dict[tuple[tuple[str, ...], str], Block] = {}
        self._calls: dict[tuple[str, ...], Call] = {}
        self._instances: dict[tuple[Path, str], dict[Key, Instance]] = defaultdict(dict)
        self._modules: dict[tuple[Path, str], dict[Key, Path]] = defaultdict(dict)
        self.by_label: dict[str, list[Instance]] = defaultdict(list)
        self._index((), document.configuration.root_module)
        for instance in instances:
            path = path_of(instance)
            if values := instance.change.after if instance.change else instance.values:
                self.by_label[str(values.get("name"))].append(instance)
                self._instances[path, _local_address(instance)][instance.index] = instance
            for depth, (name, key) in enumerate(path):
                self._modules[path[:depth], name][key] = path[: depth + 1]

    def _index(self, names: tuple[str, ...], module: Module) -> None:
        self._blocks.update(((names, block.address), block) for block in module.resources)
        for name, call in module.module_calls.items():
            self._calls[(*names, name)] = call
            self._index((*names, name), call.module)

    def block(self, instance: Instance) -> Block | None:
        return self._blocks.get((_names(path_of(instance)), _local_address(instance)))

    def provider_setting(self, block: Block, name: str) -> Any:
        """A constant or a root variable. None where the plan does not give it."""
        providers, key = self._document.configuration.provider_config, block.provider_config_key
        provider = providers.get(key) or providers.get(key.rpartition(":")[2])
        expression = provider.expressions.get(name, {}) if provider else {}
        match expression.get("references"):
            case [reference] if reference.startswith("var.") and provider and not provider.module_address:
                return self._document.variables.get(reference.removeprefix("var."), {}).get("value")
        return expression.get("constant_value")

    def sources(self, instance: Instance, attribute: Sequence[str]) -> list[Found]:
        """Raises Lost unless every reference in the attribute can be followed."""
        block = self.block(instance)
        if not block:
            raise Lost
        path, each = path_of(instance), block.for_each_expression
        self._steps_left = MAX_STEPS
        expressions = expressions_at(block.expressions, attribute)
        return [found for one in expressions for found in self._follow(one, path, instance.index, each)]

    def _follow(self, expression: Json, path: Path, key: Key, each: Json, keyed: bool = False) -> list[Found]:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise Lost
        references = _longest(expression.get("references", []))
        # A plan lists `a.b[each.key].id` as just these two. With any other, the key may be computed.
        keyed = len(references) <= 2 and (keyed or not {"each.key", "count.index"}.isdisjoint(references))
        found: list[Found] = []
        for reference in references:
            (first, _), (second, index), *rest = steps(reference)
            if first == "local":
                raise Lost
            if (first, second) == ("each", "value"):
                found += self._follow(each, path, key, {}, keyed=True)
            elif first == "var" and (call := self._calls.get(_names(path))):
                given = call.expressions.get(second, {})
                found += self._follow(given, path[:-1], path[-1][1], call.for_each_expression)
            elif first == "module":
                outputs = self._calls[(*_names(path), second)].module.outputs
                for inner in _chosen(self._modules[path, second], index, key if keyed else None):
                    for output in [outputs[rest[0][0]]] if rest else outputs.values():
                        found += self._follow(output.expression, inner, None, {})
            elif first not in ("var", "each", "count", "path", "terraform"):
                if first == "data":
                    first, (second, index), *rest = f"data.{second}", *rest
                instances = _chosen(self._instances[path, f"{first}.{second}"], index, key if keyed else None)
                found += ((instance, rest[0][0] if rest else "") for instance in instances)
        return list({(instance.address, attribute): (instance, attribute) for instance, attribute in found}.values())


def _chosen(instances: dict[Key, T], index: Key, own_key: Key) -> list[T]:
    """The instance that is named, or the one that shares the referrer's key, or else all of them."""
    key = own_key if index is None else index
    if key not in instances and len(instances) > MAX_STEPS:
        raise Lost
    return [instances[key]] if key in instances else list(instances.values())


def _longest(references: list[str]) -> list[str]:
    """A plan lists `a.b.id` and then `a.b` for one reference."""
    pairs = zip(["", *references], references, strict=False)
    return [reference for before, reference in pairs if not before.startswith((f"{reference}.", f"{reference}["))]


def _names(path: Path) -> tuple[str, ...]:
    return tuple(name for name, _ in path)


def _local_address(instance: Instance) -> str:
    return f"{'data.' if instance.mode == 'data' else ''}{instance.type}.{instance.name}"
