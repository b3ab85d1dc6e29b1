"""The terminal interface of `floodplane play`. The rules are all in `floodplane.mines`."""

import asyncio
import contextlib
import signal
import time
from collections.abc import Callable
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import Footer, Static

from floodplane.mines import Game

_OPENED, _SHUT = "#1c1c1c", "#4e4e4e"
_NUMBER_COLORS = "#5fafff #5fd75f #ff8787 #af87ff #ffaf5f #5fd7d7 #ffffff #bcbcbc"
# Every kind of cell has its own glyph, so the game can be played without colour.
_LOOKS = {
    "E": ("·", Style.parse(f"#bcbcbc on {_SHUT}")),
    "F": ("F", Style.parse(f"bold #ffd700 on {_SHUT}")),
    "M": ("*", Style.parse(f"bold #ffffff on {_SHUT}")),
    "X": ("X", Style.parse("bold #ffffff on #d70000")),
    "B": (" ", Style.parse(f"#bcbcbc on {_OPENED}")),
} | {
    str(count): (str(count), Style.parse(f"bold {color} on {_OPENED}"))
    for count, color in enumerate(_NUMBER_COLORS.split(), 1)
}
_CURSOR = Style(reverse=True)
_LEFT, _MIDDLE, _RIGHT = 1, 2, 3


class Field(ScrollView, can_focus=False):
    """Draws a game's view and the cursor, and scrolls if the window is too small for them."""

    def __init__(self, view: list[str]) -> None:
        super().__init__()
        self.view = view
        self.cursor = len(view) // 2, len(view[0]) // 2
        self.cell_width = 3

    def fit(self, window: Size) -> None:
        rows, columns = len(self.view), len(self.view[0])
        self.cell_width = 3 if 3 * columns < window.width else 2
        self.virtual_size = Size(columns * self.cell_width, rows)
        # Status and footer take a line each, and a scroll bar takes one more.
        self.styles.width = self.virtual_size.width + (rows > window.height - 2)
        self.styles.height = rows + (self.virtual_size.width > window.width)
        self.call_after_refresh(self.move_to, *self.cursor)

    def move_to(self, row: int, column: int) -> None:
        row = min(max(row, 0), len(self.view) - 1)
        column = min(max(column, 0), len(self.view[0]) - 1)
        self.cursor = row, column
        cell = Region(column * self.cell_width, row, self.cell_width, 1)
        self.scroll_to_region(cell, animate=False, immediate=True)
        self.refresh()

    def cell_at(self, event: events.MouseEvent) -> tuple[int, int] | None:
        area = self.scrollable_content_region
        if not area.contains_point(event.screen_offset):
            return None
        x, row = event.screen_offset - area.offset + self.scroll_offset
        column = x // self.cell_width
        return (row, column) if row < len(self.view) and column < len(self.view[0]) else None

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        row = top + y
        if row >= len(self.view):
            return Strip.blank(self.size.width, self.rich_style)
        first, skipped = divmod(left, self.cell_width)
        visible = self.view[row][first : first + self.size.width // self.cell_width + 2]
        segments = []
        for column, symbol in enumerate(visible, first):
            glyph, style = _LOOKS[symbol]
            style += _CURSOR if (row, column) == self.cursor else None
            segments.append(Segment(f" {glyph} "[: self.cell_width], style))
        return Strip(segments).crop_extend(skipped, skipped + self.size.width, self.rich_style)


class Minesweeper(App[None]):
    """Plays the games that `new_game` deals, each with `mines` mines."""

    TITLE = "floodplane play"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    CSS = """
    Screen { align: center middle; overflow: hidden hidden; }
    #status { dock: top; height: 1; text-align: center; text-style: bold; background: $panel; }
    #status.won { background: $success-darken-3; }
    #status.lost { background: $error-darken-2; }
    Field { max-width: 100%; max-height: 100%; overflow: auto auto; scrollbar-size: 1 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1, 0)", show=False),
        Binding("down,j", "move(1, 0)", show=False),
        Binding("left,h", "move(0, -1)", show=False),
        Binding("right,l", "move(0, 1)", show=False),
        Binding("space,enter", "open", "open"),
        Binding("f", "flag", "flag"),
        Binding("c", "chord", "chord"),
        Binding("r", "restart", "restart"),
        Binding("q,ctrl+c", "quit", "quit"),
    ]

    def __init__(
        self, new_game: Callable[[], Game], mines: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        super().__init__()
        self.new_game, self.mines, self.clock = new_game, mines, clock
        self.game = new_game()
        self.field = Field(self.game.view)
        self.status = Static(id="status", markup=False)
        self.started: float | None = None

    def compose(self) -> ComposeResult:
        yield self.status
        yield self.field
        yield Footer()

    def on_mount(self) -> None:
        self._show_status()
        self.set_interval(0.2, self._tick)
        # Being told to stop must restore the terminal too. Windows has no such handlers.
        with contextlib.suppress(NotImplementedError):
            asyncio.get_running_loop().add_signal_handler(
                signal.SIGTERM, lambda: self.exit(return_code=128 + signal.SIGTERM)
            )

    def on_resize(self, event: events.Resize) -> None:
        self.field.fit(event.size)

    def on_click(self, event: events.Click) -> None:
        actions = {_LEFT: self.action_open, _MIDDLE: self.action_chord, _RIGHT: self.action_flag}
        if event.button in actions and (cell := self.field.cell_at(event)):
            self.field.move_to(*cell)
            actions[event.button]()

    def action_move(self, down: int, right: int) -> None:
        row, column = self.field.cursor
        self.field.move_to(row + down, column + right)

    def action_open(self) -> None:
        row, column = self.field.cursor
        self._play(self.game.reveal if self.field.view[row][column] == "E" else self.game.chord)

    def action_flag(self) -> None:
        self._play(self.game.flag)

    def action_chord(self) -> None:
        self._play(self.game.chord)

    def action_restart(self) -> None:
        self.game, self.started = self.new_game(), None
        self._show_game()

    def _play(self, move: Callable[[tuple[int, int]], None]) -> None:
        if self.game.state != "playing":
            return
        if self.started is None and move == self.game.reveal:
            self.started = self.clock()
        move(self.field.cursor)
        self._show_game()

    def _tick(self) -> None:
        if self.game.state == "playing":
            self._show_status()

    def _show_game(self) -> None:
        self.field.view = self.game.view
        self.field.refresh()
        self._show_status()

    def _show_status(self) -> None:
        state = self.game.state
        seconds = 0 if self.started is None else self.clock() - self.started
        if state == "playing":
            flags = sum(row.count("F") for row in self.field.view)
            text = f"Mines {self.mines - flags}   Time {int(seconds)}"
        else:
            text = f"You {state}   Time {seconds:.1f}   3BV {self.game.bbbv}"
        if text != self.status.content:
            self.status.set_classes(state)
            self.status.update(text, layout=False)
