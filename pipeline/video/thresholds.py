"""The numbers that decide what becomes a pass, each with what raising it gains and costs."""

# Chances. The networks are calibrated, so one scale serves for texts, characters and detections.

GLIMMER = 0.05
"""A faint detection that never reads this well is no plate. Higher: less is explained."""
LEGIBLE = 0.3
"""Below this a read says nothing of whose plate it is.

Higher: junk splits fewer tracks, and a different, doubtful plate can take one over.
"""
LIKELY = 0.6
"""Enough for a pass when no better frame will come. Higher: fewer misreads, and more misses."""
SURE = 0.9
"""Enough to announce at once. Higher: fewer `seen` texts that `left` corrects, and later gates."""
CERTAIN = 0.98
"""Enough to stop reading and questioning a plate. Higher: fewer rare errors, for more CPU."""

# Sizes.

READABLE_WIDTH_PX = 64
"""A narrower plate is waited for while it grows. Higher: better first texts, and later ones."""
AMPLE_WIDTH_PX = 140
"""A wider plate reads no better. Higher: the nearest, often blurred, frames count for more."""
GROWTH = 1.2
"""A plate that is this much wider has another size. Higher: fewer reads on an approach."""

# Paths, in plate widths.

SAME_PLACE = 0.5
"""A plate this near to a place is at it. Higher: fewer reads, and a tailgater can take a track."""
SPEED_PER_S = 14
"""The fastest that is followed from a single sighting. Higher: neighbours are confused."""
SWERVE_PER_S = 4
"""How fast a plate may stray from its course. Higher: shaky cameras gain, and dense lanes lose."""

# Times.

MOMENT_S = 0.6
"""For this long a path is predictable, and after this long in one place a plate stands.

Higher: slower cameras are followed without reading, and a plate that is unveiled waits longer.
"""
PATIENCE_S = 2
"""How long a plate that comes no nearer may improve, and one that drove out may come back.

Higher: more doubtful plates are read right at first, and their events are later.
"""
LINGER_S = 4
"""How long a place must be seen empty. Higher: wider pillars are bridged, and `left` is later."""
HIDDEN_S = 60
"""How long a vehicle is taken to be behind whatever shows in its place.

Higher: longer waits in a queue are bridged, and one that slipped away is reported later.
"""
COVERED_S = 600
"""The same for a standing vehicle, when that is not how the place looked before it came."""
UNSEEN_S = 24 * 3600
"""The same while its bodywork still shows, or its place is too dark to tell."""

# Work. Intervals fall just short of a whole number of frames at 25 and at 30 a second.

EAGER_INTERVAL_S = 0.02
"""Until a new plate's second read. It doubles with each try. Higher: `seen` is later."""
BUSY_INTERVAL_S = 0.11
"""Between searches while something unknown moves. Higher: less CPU, and `seen` is later."""
IDLE_INTERVAL_S = 0.19
"""Between searches otherwise. Higher: less CPU, and the fastest vehicles are missed."""
FOLLOW_INTERVAL_S = MOMENT_S / 2
"""Between looks at a vehicle that is known. Higher: less CPU, and a follower is found later."""
SWEEP_INTERVAL_S = 4
"""Between searches of the whole picture. Higher: less CPU, and what dawn reveals is found later."""
REST_INTERVAL_S = 10
"""Between reads of a plate that stands undisturbed. Higher: less CPU, and slower improvement."""
