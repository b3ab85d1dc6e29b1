"""Basins and distances by their definitions."""

import heapq
import math

import numpy as np

import reference


def watershed(grid, surface, labels, walls):
    """Paths are taken in the order of their whole histories, and then of their labels."""
    walls = walls | (surface != surface)
    result = np.zeros_like(labels)
    seeds = reference.cells_of((labels != 0) & ~walls)
    paths = sorted(((surface[seed].item(),), labels[seed].item(), seed) for seed in seeds)
    while paths:
        history, label, cell = heapq.heappop(paths)
        if result[cell]:
            continue
        result[cell] = label
        for other in grid.neighbors(cell):
            if not (walls[other] or labels[other] or result[other]):
                level = max(history[0], surface[other].item())
                heapq.heappush(paths, ((level, *history), label, other))
    return result


def label(grid, mask):
    result = np.zeros(grid.shape, np.int32)
    for number, piece in enumerate(grid.components(mask), 1):
        result[tuple(np.transpose(list(piece)))] = number
    return result


def extrema(grid, surface, kind, height, walls):
    cells = reference.cells_of(~walls & (surface == surface))
    values = {cell: surface[cell].item() * (1 if kind == "max" else -1) for cell in cells}
    peaks = np.zeros(grid.shape, bool)
    tops = {v for c, v in values.items() if all(values.get(n, v) <= v for n in grid.neighbors(c))}
    for top in tops:
        if height == math.inf:
            lowest = -math.inf
        elif surface.dtype.kind != "f":
            lowest = top - math.floor(height)
        else:
            lowest = max(top - height, min(top, -np.finfo(float).max))
        above = {cell for cell, value in values.items() if value >= lowest}
        summits = {cell for cell in above if values[cell] == top}
        while summits:
            piece = grid.search([summits.pop()], lambda _, cell, above=above: cell in above)
            summits -= piece
            if max(values[cell] for cell in piece) == top:
                peaks[tuple(np.transpose(list(piece)))] = True
    return label(grid, peaks)


def euclidean(grid, mask, sides):
    """The distance to the nearest cell of the same slice that is outside the mask."""
    result, empty = np.zeros(grid.shape), np.argwhere(~mask)
    for cell in reference.cells_of(mask):
        squares = np.zeros(len(empty))
        for axis, length in enumerate(grid.shape):
            steps = abs(empty[:, axis] - cell[axis])
            steps = np.minimum(steps, length - steps) if axis in grid.wrap else steps
            squares += (
                (steps * sides[axis]) ** 2 if axis in grid.axes else np.where(steps, np.inf, 0)
            )
        result[cell] = math.sqrt(squares.min(initial=np.inf))
    return result


def split(grid, mask, height, spacing):
    shortest = min(spacing[axis] for axis in grid.axes)
    depths = euclidean(grid, mask, [side / shortest for side in spacing])
    return watershed(grid, -depths, extrema(grid, depths, "max", height, ~mask), ~mask)


def step_cost(cell, other, cost, spacing):
    sides = sorted(side for a, b, side in zip(cell, other, spacing, strict=True) if a != b)
    length = math.sqrt(sum(side * side for side in sides))
    return length * ((float(cost[cell]) + float(cost[other])) / 2)


def distance(grid, region, seeds, cost, spacing):
    is_open, result = region & np.isfinite(cost), np.full(grid.shape, np.inf)
    ways = [(0.0, seed) for seed in reference.cells_of(seeds & is_open)]
    while ways:
        way, cell = heapq.heappop(ways)
        if way < result[cell]:
            result[cell] = way
            for other in grid.neighbors(cell):
                if is_open[other]:
                    heapq.heappush(ways, (way + step_cost(cell, other, cost, spacing), other))
    return result
