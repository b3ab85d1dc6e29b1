"""The board jobs done the slow and obvious way, on lists of lists."""

FOUR = [(-1, 0), (1, 0), (0, -1), (0, 1)]
EIGHT = [*FOUR, (-1, -1), (-1, 1), (1, -1), (1, 1)]


def cells(board):
    return [(row, column) for row in range(len(board)) for column in range(len(board[0]))]


def around(board, cell, steps=EIGHT):
    near = [(cell[0] + down, cell[1] + right) for down, right in steps]
    return [(r, c) for r, c in near if 0 <= r < len(board) and 0 <= c < len(board[0])]


def region(board, cell):
    found, todo = {cell}, [cell]
    while todo:
        for r, c in around(board, todo.pop(), FOUR):
            if (r, c) not in found and board[r][c] == board[cell[0]][cell[1]]:
                found.add((r, c))
                todo.append((r, c))
    return found


def recolor(board, cell, color):
    result = [list(row) for row in board]
    for r, c in region(board, cell):
        result[r][c] = color
    return result


def capture(board):
    result = [list(row) for row in board]
    for r, c in cells(board):
        if all(len(around(board, cell, FOUR)) == 4 for cell in region(board, (r, c))):
            result[r][c] = "X"
    return result


def reveal(board, cell, flags=()):
    result = [list(row) for row in board]
    todo = [cell]
    while todo:
        r, c = todo.pop()
        if (r, c) in flags:
            continue
        if result[r][c] == "M":
            result[r][c] = "X"
        elif result[r][c] == "E":
            count = sum(board[i][j] in "MX" for i, j in around(board, (r, c)))
            result[r][c] = str(count) if count else "B"
            if not count:
                todo += around(board, (r, c))
    return result


def least_clicks(board):
    """Clear the board by clicking first every shut blank, then every cell that is still shut."""
    blanks = [c for c in cells(board) if all(board[i][j] != "M" for i, j in around(board, c))]
    clicks = 0
    for r, c in blanks + cells(board):
        if board[r][c] == "E":
            board = reveal(board, (r, c))
            clicks += 1
    return clicks
