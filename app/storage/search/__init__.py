"""Finds passes by any mix of filters, in a time that hardly depends on which.

No B-tree helps with `*1?3*`, or with two common values that seldom meet. So `index` keeps a
bitmap of the passes for each character at each position, each tag and each bit of the
confidence. `matching` combines those into candidates, and `query` has SQL check them.
"""
