"""Exact, fast flood fill for any grid."""
