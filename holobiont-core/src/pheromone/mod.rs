//! Trails, signals and the equations that move them. Nothing here needs an allocator.
