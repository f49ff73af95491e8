"""Turns forward passes and updates into step numbers."""


class Clock:
    """The first update is step 1, and a step lasts until the next one's first forward pass.

    So a loss gets the number of its own update, whether it is logged before or after it. Several
    optimizers share a step until one of them updates again.
    """

    def __init__(self, start: int, optimizers: int) -> None:
        self.done = start
        """The latest step that has had an update."""
        self.forward_pending = False
        self._expected = set(range(optimizers))
        self._updated: set[int] = set()
        self._told = start

    @property
    def complete(self) -> bool:
        """Whether each optimizer that took part in the step before has updated in this one."""
        return not self._updated or self._updated >= self._expected

    def now(self) -> int:
        """The step for a value logged at this moment. It never goes back."""
        self._told = max(self._told, self.done + (self.forward_pending and self.complete))
        return self._told

    def update(self, optimizer: int) -> bool:
        """True if this update begins a step."""
        begins = not self._updated or optimizer in self._updated
        if begins:
            self.move_to(self.done + 1)
        self._updated.add(optimizer)
        return begins

    def move_to(self, step: int) -> None:
        self._expected = self._updated or self._expected
        self._updated = set()
        self.done = step
