"""Reading people's YAML files, in which a key may stand only once and aliases may not multiply without end."""

from pathlib import Path
from typing import Any

import yaml

from nrpd_utils.core.errors import DataError, NrpdError
from nrpd_utils.core.files import read_bytes

MAX_VALUES = 100_000


def _children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [part for pair in node.value for part in pair]
    return node.value if isinstance(node, yaml.SequenceNode) else []


def _check_keys(mapping: yaml.MappingNode) -> None:
    line_of: dict[str, int] = {}
    for key, _ in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            continue
        line = key.start_mark.line + 1
        if key.value in line_of:
            raise ValueError(f"{key.value!r} is given twice, on lines {line_of[key.value]} and {line}. Keep one.")
        line_of[key.value] = line


def _check(document: yaml.Node) -> None:
    """Visit the values as they would be with every alias written out, and give up past the limit."""
    waiting, count = [document], 1
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.MappingNode):
            _check_keys(node)
        children = _children(node)
        count += len(children)
        if count > MAX_VALUES:
            raise ValueError(f"with its aliases written out it has more than {MAX_VALUES:,} values, the limit.")
        waiting += children


def read_yaml(path: Path, *, as_text: bool = False, error: type[NrpdError] = DataError) -> Any:
    """Return a YAML file's content, or None if it is empty. With `as_text`, `1` and `no` stay text."""
    loader = yaml.BaseLoader if as_text else yaml.SafeLoader
    try:
        content = read_bytes(path)
    except DataError as cause:
        raise error(str(cause)) from cause
    try:
        if document := yaml.compose(content, loader):
            _check(document)
        return yaml.load(content, loader)
    except (yaml.YAMLError, ValueError, RecursionError) as cause:  # A date such as 2024-13-45 is a ValueError too.
        raise error(f"{path} cannot be read: {' '.join(str(cause).split())}") from cause
