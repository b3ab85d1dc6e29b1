"""Make docs/images/game.svg by playing part of a game in the real interface."""

import asyncio
import re
from pathlib import Path

import numpy as np

from floodplane.mines import Game
from floodplane.mines._terminal import Minesweeper

OUTPUT = Path(__file__).parents[1] / "images" / "game.svg"
MINES = np.random.default_rng(3).permutation(12 * 18).reshape(12, 18) < 30


async def screenshot() -> str:
    seconds = 0.0
    app = Minesweeper(lambda: Game.from_mines(MINES), int(MINES.sum()), clock=lambda: seconds)
    async with app.run_test(size=(62, 16)) as pilot:
        await pilot.pause()
        for column in range(7):
            for row in range(12):
                if app.game.view[row][column] == "E":
                    button = 3 if MINES[row, column] else 1
                    await pilot.click(app.field, offset=(3 * column + 1, row), button=button)
        seconds = 42.0
        await pilot.press(*"kkkklll")
        await pilot.pause(0.5)
        return app.export_screenshot(simplify=True)


if __name__ == "__main__":
    # The reader's own fonts will do, so the picture fetches nothing.
    svg = re.sub(r"@font-face \{.*?\}", "", asyncio.run(screenshot()), flags=re.DOTALL)
    svg = re.sub(r"terminal-\d+", "t", svg).replace(
        "Fira Code", "DejaVu Sans Mono, Menlo, Consolas"
    )
    OUTPUT.write_text(svg.replace("<svg ", '<svg xml:space="preserve" ', 1), encoding="utf-8")
