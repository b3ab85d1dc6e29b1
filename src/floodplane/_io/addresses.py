"""Web addresses, which travel as paths so that they have a name, a suffix and members.

A path would fold the slashes in a query and take its end for the suffix. So the query is quoted
and kept beside the host: https://host/a.tif?key=1 travels as https:/host|key%3D1/a.tif.
"""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

_ADDRESS = re.compile(r"(https?):[/\\]+([^/\\?#]+)([^?#]*)\??([^#]*)", re.IGNORECASE)


def input_path(given: str | os.PathLike[str]) -> Path:
    """Return the path that stands for a file's name or for an http or https address."""
    if (match := _ADDRESS.match(os.fspath(given))) is None:
        return given if isinstance(given, Path) else Path(given)
    scheme, host, rest, query = match.groups()
    if query:
        host += "|" + quote(query, safe="")
    return Path(f"{scheme.lower()}:/{host}{rest}")


def is_address(path: Path) -> bool:
    return len(path.parts) > 1 and path.parts[0] in ("http:", "https:")


def address_of(path: Path) -> str:
    """Return the whole address that a path stands for."""
    scheme, host, *rest = path.parts
    host, _, query = host.partition("|")
    address = "/".join([f"{scheme}//{host}", *rest])
    return f"{address}?{unquote(query)}" if query else address


def without_secrets(text: str) -> str:
    """Take the password and the query out of each address in a text, since they grant access."""
    return re.sub(r"(https?://)(?:[^/\s]*@)?([^?\s]*)(?:\?[^\s'\")]*)?", r"\1\2", text)
