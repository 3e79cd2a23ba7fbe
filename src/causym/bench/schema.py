"""Merging a config into the default one and checking it against the schema."""

import copy
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match

from causym.core.errors import InputError, errors_at, unknown_name

MAX_DEPTH = 20
MAX_VALUES = 200_000
# YAML 1.1 reads 1e-3 as text.
_SCIENTIFIC = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+")


def located(*path: object) -> AbstractContextManager[None]:
    """Prefix an InputError with the place in the config that caused it."""
    return errors_at(".".join(map(str, path)) or "top level")


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: a config is a mapping of keys to values")
    return content


def merged(default: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`default` with `changes`, in which a null removes a key, and listed experiments are the only ones."""
    default, changes = _plain(default), _plain(changes)
    for switch in ("strict", "retry", "build_envs", "paper_engines"):  # `--config retry=true` arrives as text
        if str(changes.get(switch)).lower() in ("true", "false"):
            changes[switch] = str(changes[switch]).lower() == "true"
    if isinstance(listed := changes.get("experiments"), dict):
        known = default.get("experiments", {})
        if wanted := [name for name in listed if listed[name] is not None]:
            default["experiments"] = {name: known.get(name, {}) for name in wanted}
            changes["experiments"] = {name: listed[name] for name in wanted}
    return _merge(default, changes)


def check(config: dict[str, Any], schema: Mapping[str, Any]) -> None:
    """Fill in the schema's defaults, or raise an InputError that names the place and the cause."""
    check_properties = Draft202012Validator.VALIDATORS["properties"]

    def with_defaults(validator: Any, properties: Any, instance: Any, schema: Any) -> Any:
        if isinstance(instance, dict):
            defaults = {name: known["default"] for name, known in properties.items() if "default" in known}
            instance.update(copy.deepcopy(defaults) | instance)
        return check_properties(validator, properties, instance, schema)

    validator = validators.extend(Draft202012Validator, {"properties": with_defaults})(schema)
    errors = list(validator.iter_errors(config))
    # A mistyped key also shows as a missing one, and the typing error is the one to report.
    if error := best_match([each for each in errors if each.validator == "additionalProperties"] or errors):
        with located(*error.absolute_path):
            raise _explained(error)


def _merge(default: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(default)
    for key, value in changes.items():
        if value is None and key in result:
            del result[key]
        elif isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = _merge(result[key], value)
        else:
            result[key] = value
    return result


def _plain(config: Mapping[str, Any]) -> dict[str, Any]:
    """A copy in JSON's types, with what YAML misread put right."""
    budget = iter(range(MAX_VALUES))

    def copied(value: Any, path: Sequence[object]) -> Any:
        if len(path) > MAX_DEPTH or next(budget, None) is None:
            raise InputError(f"a config may nest {MAX_DEPTH} levels deep and hold {MAX_VALUES:,} values")
        if isinstance(value, Mapping):
            with located(*path):
                if any(key is None or isinstance(key, bool) for key in value):
                    raise InputError(
                        "YAML reads the keys yes, no, on, off, true, false and null only in quotes"
                    )
            return {str(key): copied(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [copied(item, (*path, index)) for index, item in enumerate(value)]
        if isinstance(value, str) and _SCIENTIFIC.fullmatch(value):
            value = float(value)
        if isinstance(value, float) and math.isnan(value):
            with located(*path):
                raise InputError("NaN is not a setting")
        return value if value is None or isinstance(value, int | float) else str(value)

    return copied(config, ())


def _explained(error: ValidationError) -> InputError:
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        unknown = next(key for key in value if key not in schema["properties"])
        return unknown_name("key", unknown, schema["properties"])
    if error.validator == "enum":
        return unknown_name("value", value, schema["enum"])
    if "title" in schema:
        return InputError(f"{value!r} is not {schema['title']}")
    return InputError(error.message)
