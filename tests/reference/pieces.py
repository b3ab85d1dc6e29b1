"""The definitions of the operations on pieces. A piece is a set of cells."""

from collections import Counter

import numpy as np

from reference import equal_to, same, touches


def pieces(grid, image, background, masked):
    """In the order of their first cells."""
    solid = ~masked if background is None else ~masked & ~equal_to(image, background)
    return list(grid.components(solid, lambda a, b: same(image[a], image[b])))


def painted(image, strokes):
    result = image.copy()
    for piece, value in strokes:
        for cell in piece:
            result[cell] = value
    return result


def label(grid, image, background, masked):
    found = pieces(grid, image, background, masked)
    return painted(np.zeros(grid.shape, np.int32), ((p, n) for n, p in enumerate(found, 1)))


def measure(grid, image, background, masked):
    found, edge = pieces(grid, image, background, masked), grid.edge()
    table = {
        "label": list(range(1, len(found) + 1)),
        "value": [image[min(piece)] for piece in found],
        "cells": [len(piece) for piece in found],
        "touches_border": [any(edge[cell] for cell in piece) for piece in found],
    }
    for axis in range(image.ndim):
        indices = [[cell[axis] for cell in piece] for piece in found]
        table[f"start-{axis}"] = [min(along) for along in indices]
        table[f"stop-{axis}"] = [max(along) + 1 for along in indices]
        table[f"centroid-{axis}"] = [sum(along) / len(along) for along in indices]
    return table


def remove_small(grid, image, max_size, background, masked):
    found = pieces(grid, image, background, masked)
    return painted(image, ((piece, background) for piece in found if len(piece) <= max_size))


def keep_largest(grid, image, count, background, masked):
    seen, losers = Counter(), []
    for piece in sorted(pieces(grid, image, background, masked), key=len, reverse=True):
        cell, value = min(piece), image[min(piece)].item()
        in_slice = tuple(index for axis, index in enumerate(cell) if axis not in grid.axes)
        group = in_slice, value if value == value else None
        seen[group] += 1
        if seen[group] > count:
            losers.append((piece, background))
    return painted(image, losers)


def sieve(grid, image, max_size, nodata, masked):
    found = pieces(grid, image, nodata, masked)
    owner = {cell: number for number, piece in enumerate(found) for cell in piece}

    def largest_neighbor(number):
        around = {owner.get(other) for cell in found[number] for other in grid.neighbors(cell)}
        return max(sorted(around - {None, number}), key=lambda n: len(found[n]), default=number)

    pointers, strokes = list(map(largest_neighbor, range(len(found)))), []
    for number, piece in enumerate(found):
        passed = set()
        while len(found[number]) <= max_size and number not in passed:
            passed.add(number)
            number = pointers[number]
        if passed and len(found[number]) > max_size:
            strokes.append((piece, image[min(found[number])]))
    return painted(image, strokes)


def fill_rooms(grid, image, islands, background, max_size, border, masked):
    empty, best, result = equal_to(image, background), {}, image.copy()
    for value in np.unique(image[~empty & ~masked]):
        walls = equal_to(image, value) & ~masked
        for room in grid.components(~walls & ~masked):
            has_wall = any(walls[other] for cell in room for other in grid.neighbors(cell))
            is_small = max_size is None or len(room) <= max_size
            if not has_wall or not is_small or touches(grid, room, border, masked):
                continue
            merit = len(room) if islands == "cover" else -len(room)
            for cell in room:
                if (islands == "cover" or empty[cell]) and merit > best.get(cell, -np.inf):
                    best[cell], result[cell] = merit, value
    return result
