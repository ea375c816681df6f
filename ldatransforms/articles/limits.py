"""The sizes that readers work in, and the limits past which input is refused."""

CHUNK_BYTES = 8 << 20
CHUNK_ROWS = 20_000
SPLIT_BYTES = 16 << 20
# Files below this size are read many at a time.
SMALL_FILE_BYTES = 1 << 19

MAX_RECORD_CHARACTERS = 16_000_000
MAX_NESTING = 64
MAX_COLUMNS = 256
MAX_ARCHIVE_DEPTH = 3

# Text compresses about 3 to 20 times. Small files may expand further, since they cost little.
MAX_EXPANSION = 500
FREE_EXPANSION_BYTES = 256 << 20

# A workbook is parsed in memory, so its unpacked size is limited too.
MAX_WORKBOOK_BYTES = 2 << 30
MAX_SHEET_CELLS = 50_000_000

TOO_LARGE = f"larger than the limit of {MAX_RECORD_CHARACTERS:,} characters"
TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"
