"""Which runs there are, and which files each one has."""

import os
from collections.abc import Callable, Iterator

from tb_plugin_msinsight.backend.store.bundles import StoredBundle
from tb_plugin_msinsight.backend.store.discovery import Folder, Survey
from tb_plugin_msinsight.backend.store.documents import Document
from tb_plugin_msinsight.backend.store.logfile import LogFile
from tb_plugin_msinsight.backend.store.run import Run
from tb_plugin_msinsight.backend.store.settings import ConfigFile
from tb_plugin_msinsight.formats import registry


class Roster:
    """Only the thread that refreshes changes it."""

    def __init__(self, on_change: Callable[[Run], None]) -> None:
        self.runs: dict[str, Run] = {}
        """In name order, with or without records. It is replaced, never changed."""
        self.folders: dict[Run, Folder] = {}
        """A run that is out of reach has none."""
        self._on_change = on_change
        self._at_path: dict[str, list[Run]] = {}
        self._read_on_demand: set[Run] = set()
        self._configs: dict[str, ConfigFile] = {}
        self._config_owners: dict[str, str] = {}

    def adopt(self, found: Survey) -> list[Run]:
        """Reads no file. Returns the runs whose folders are new or have changed."""
        unreachable = tuple(os.path.join(path, "") for path in found.unreachable)
        runs = {
            name: run
            for name, run in (self.runs.items() if unreachable else ())
            if os.path.join(run.path, "").startswith(unreachable)
        }
        before, self.folders = self.folders, {}
        self._at_path, self._config_owners = {}, {}
        for name, folder in found.folders.items():
            run = self.runs.get(name)
            if run is None or run.path != folder.path:
                run = Run(name, folder.path, self._on_change)
            runs[name], self.folders[run] = run, folder
            self._at_path.setdefault(folder.path, []).append(run)
            for path in folder.configs:
                self._config_owners.setdefault(path, name)
        self._configs = {p: c for p, c in self._configs.items() if p in self._config_owners}
        self._read_on_demand &= self.folders.keys()
        if runs != self.runs:
            self.runs = dict(sorted(runs.items()))
            self._link_children()
        return [run for run, folder in self.folders.items() if folder != before.get(run)]

    def at(self, path: str) -> list[Run]:
        return self._at_path.get(path, [])

    def with_failed_reads(self) -> Iterator[Run]:
        """Documents and bundles are read when asked for, so they can fail between refreshes."""
        for run in self._read_on_demand:
            has_current_bundles = all(each.is_current(each.stamps) for each in run.bundles)
            if not (has_current_bundles and self._has_current_documents(run)):
                yield run

    def unread_bytes(self, run: Run) -> int:
        known = {file.path: file for file in run.files}
        return sum(
            (known[path].unread_bytes(stamp) or 0) if path in known else stamp.size
            for path, stamp in self.folders[run].files.items()
            if path in known or registry.log_format(os.path.basename(path))
        )

    def is_current(self, run: Run) -> bool:
        folder = self.folders[run]
        return all(
            config.is_current(folder.configs[config.path]) for config in run.configs
        ) and all(file.unread_bytes(folder.files[file.path]) is None for file in run.files)

    def update(self, run: Run) -> None:
        """Gives a run the files of its folder, and reads its configuration."""
        folder = self.folders[run]
        self._update_files(run, folder)
        if folder.bundles or run.bundles:
            self._update_bundles(run, folder)
        if folder.configs or run.configs:
            self._update_configs(run, folder)
        if run.documents or run.bundles:
            self._read_on_demand.add(run)

    def _has_current_documents(self, run: Run) -> bool:
        stamps = self.folders[run].files
        return all(p in stamps and each.is_current(stamps[p]) for p, each in run.documents.items())

    def _update_files(self, run: Run, folder: Folder) -> None:
        known = {file.path: file for file in run.files}
        if known.keys() | run.documents.keys() != folder.files.keys() or not (
            self._has_current_documents(run)
        ):
            files, documents = [], {}
            for path, stamp in folder.files.items():
                name = os.path.basename(path)
                if document_format := registry.document_format(name, chosen=True):
                    document = run.documents.get(path)
                    if document is None or not document.is_current(stamp):
                        document = Document(path, document_format, stamp, run.name)
                        document.check()
                    documents[path] = document
                elif log_format := registry.log_format(name):
                    files.append(known.get(path) or LogFile(path, log_format, run.name))
            run.files, run.documents = files, documents
            self._on_change(run)

    def _update_bundles(self, run: Run, folder: Folder) -> None:
        known = {(each.format, each.bundle.key): each for each in run.bundles}
        bundles = [
            known[key]
            if key in known and known[key].is_current(stamps)
            else StoredBundle(*key, stamps, run.name, lambda: self._on_change(run))
            for key, stamps in folder.bundles.items()
        ]
        if bundles != run.bundles:
            run.bundles = bundles
            self._on_change(run)

    def _update_configs(self, run: Run, folder: Folder) -> None:
        """Runs that share a file share its reading, and so its problem."""
        known = self._configs
        for path, stamp in folder.configs.items():
            if path not in known or not known[path].is_current(stamp):
                known[path] = ConfigFile(path, stamp, self._config_owners[path])
        configs = [known[path] for path in folder.configs]
        if configs != run.configs:
            run.configs = configs
            self._on_change(run)

    def _link_children(self) -> None:
        below: dict[str, list[Run]] = {}
        for run in self.runs.values():
            below.setdefault(os.path.dirname(run.path), []).append(run)
        for run in self.runs.values():
            children = [child for child in below.get(run.path, ()) if child is not run]
            if children != run.children:
                for child in children:
                    child.parent = run
                run.children = children
                self._on_change(run)
