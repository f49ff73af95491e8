"""Chrome traces, whichever profiler wrote them."""
