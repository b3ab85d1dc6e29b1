"""The files that lie beside a picture and say more about it."""

from pathlib import Path


def map_sidecars(path: Path) -> list[Path]:
    """Files beside a picture that place it on a map."""
    suffix = path.suffix
    if len(suffix) < 3:
        return []
    endings = (f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w", ".wld")
    names = {
        path.with_suffix(case(ending)) for ending in endings for case in (str.lower, str.upper)
    }
    found = sorted(name for name in names if name.is_file())
    notes = path.with_name(f"{path.name}.aux.xml")
    if notes.is_file() and any(
        tag in notes.read_bytes() for tag in (b"<GeoTransform", b"<GCPList")
    ):
        found.append(notes)
    return found
