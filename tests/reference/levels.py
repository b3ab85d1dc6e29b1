"""Levels by their definitions: each equation is applied to every cell until nothing changes."""

import math

import numpy as np

import reference


def _lowest_fixed_point(grid, values, free, rule):
    """`values` start too high, and each free cell takes rule(cell, the lowest value around it)."""
    todo = set(free)
    while todo:
        cell = todo.pop()
        around = [values[other] for other in grid.neighbors(cell) if other in values]
        if around and (value := rule(cell, min(around))) < values[cell]:
            values[cell] = value
            todo.update(other for other in grid.neighbors(cell) if other in free)
    return values


def reconstruct(grid, marker, mask, method, masked, unused):
    """`marker` has the mask's dtype, and its `unused` cells start nothing."""
    sign = -1 if method == "dilation" else 1
    if mask.dtype.kind == "f":
        worst = math.inf
    else:
        info = np.iinfo(np.uint8 if mask.dtype.kind == "b" else mask.dtype)
        worst = max(sign * info.min, sign * (1 if mask.dtype.kind == "b" else info.max))
    open_cells = set(reference.cells_of(~masked & (mask == mask)))
    floor = {cell: sign * mask[cell].item() for cell in open_cells}
    unused = unused | (marker != marker)
    values = {c: worst if unused[c] else max(sign * marker[c].item(), floor[c]) for c in open_cells}
    _lowest_fixed_point(grid, values, open_cells, lambda cell, lowest: max(floor[cell], lowest))
    result = mask.copy()
    for cell, value in values.items():
        result[cell] = sign * value
    return result


def flood_level(grid, surface, seeds, walls):
    heights = surface.astype(np.result_type(surface.dtype, "float32"))
    walls = walls | np.isnan(heights)
    return np.where(walls, np.inf, reconstruct(grid, heights, heights, "erosion", walls, ~seeds))


def fill_depressions(grid, surface, voids, border, drain, max_depth, max_size, inner_voids):
    """None if some cell cannot drain."""
    walls, outlets = np.zeros_like(voids), border | voids
    for void in grid.components(voids) if inner_voids == "wall" else ():
        if not any(border[cell] for cell in void):
            for cell in void:
                walls[cell], outlets[cell] = True, False
    if len(grid.search(reference.cells_of(outlets), lambda a, b: True)) < surface.size:
        return None
    for land in grid.components(~walls):
        if not any(outlets[cell] for cell in land):
            for cell in land:
                outlets[cell] = True

    def solve(step):
        free = set(reference.cells_of(~outlets & ~walls))
        values = dict.fromkeys(free, math.inf)
        values |= {
            c: -math.inf if voids[c] else surface[c].item() for c in reference.cells_of(outlets)
        }
        for cell in free:  # a void is lower than any number, even minus infinity
            if any(voids[other] and outlets[other] for other in grid.neighbors(cell)):
                values[cell] = surface[cell].item()
        _lowest_fixed_point(grid, values, free, lambda c, low: max(surface[c].item(), step(low)))
        result = surface.copy()
        for cell in free:
            result[cell] = values[cell]
        return result

    filled = solve(lambda level: level)
    for pool in grid.components(filled > surface):
        depth = max(filled[cell].item() - surface[cell].item() for cell in pool)
        too_deep = max_depth is not None and depth > max_depth
        if too_deep or (max_size is not None and len(pool) > max_size):
            for cell in pool:
                outlets[cell] = True
    if not drain:
        return solve(lambda level: level)
    number = surface.dtype.type
    with np.errstate(over="ignore"):
        return solve(lambda level: np.nextafter(number(level), number(np.inf)).item())
