"""Runs any operation on Dask arrays, with exactly the answer that it gives in memory.

The first pass keeps a summary of each chunk's faces. Summaries are joined at the seams and merged
up a tree, and the decisions come back down (`tree`). The second pass reads each chunk again
(`reading`) and finishes it. `passes` lays this out as a graph, for any `method` of summarizing.
"""
