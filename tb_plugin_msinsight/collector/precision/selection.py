"""Which entries a configuration keeps."""

from tb_plugin_msinsight.collector.precision.config import Config


class Selection:
    """For one step, since `scope` is a stretch of time. `listed` is as `Call` has it."""

    def __init__(self, config: Config) -> None:
        self._names = config.names
        self._scope = config.scope
        self._mixed = config.level == "mix"
        self._saves_all = config.task == "tensor"
        self._saved = config.tensor_list
        self._in_scope = False
        self._scoped: set[str] = set()

    def opens(self, key: str) -> bool:
        """At level mix, naming a module also keeps all that runs inside it."""
        return self._mixed and any(name in key for name in self._names)

    def may_keep(self, key: str, listed: bool) -> bool:
        return listed or not self._names or any(name in key for name in self._names)

    def begin(self, key: str, listed: bool) -> bool:
        if self._scope:
            self._in_scope |= key == self._scope[0]
            if self._in_scope:
                self._scoped.add(key)
            elif key not in self._scoped:
                return False
        return self.may_keep(key, listed)

    def end(self, key: str) -> None:
        if self._scope and key == self._scope[-1]:
            self._in_scope = False

    def keeps_gradients(self, key: str, backward_key: str, listed: bool) -> bool:
        """Parameters' gradients go with their module's backward pass."""
        if self._scope and not self._in_scope and backward_key not in self._scoped:
            return False
        return self.may_keep(key, listed) or self.may_keep(backward_key, listed)

    def saves(self, key: str) -> bool:
        if self._saves_all or not self._saved:
            return self._saves_all
        return any(name in key for name in self._saved)
