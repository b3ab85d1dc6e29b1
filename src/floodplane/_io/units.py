"""Units of length, as files spell them."""

METRES = {"nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3, "angstrom": 1e-10}

_PREFIXES = {"nano": "n", "micro": "u", "milli": "m", "centi": "c", "": "", "kilo": "k"}
_SYMBOLS = {f"{prefix}meter": f"{letter}m" for prefix, letter in _PREFIXES.items()}
# The micro sign, the Greek letter, and the first as ImageJ escapes it.
_SYMBOLS |= dict.fromkeys(("micron", "microns", "\u00b5m", "\u03bcm", "\\u00b5m"), "um")


def symbol_of(unit: str) -> str:
    return _SYMBOLS.get(unit.lower(), unit)
