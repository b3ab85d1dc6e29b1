"""How much text is read as a grid. Each limit is checked before the work that it bounds."""

MAX_FILE_BYTES = 1 << 30
MAX_ROWS = 2_000_000
MAX_ROW_LENGTH = 32_000_000
MAX_NESTING = 32

TOO_LARGE = "keep a grid this large in a binary format such as .npy"
