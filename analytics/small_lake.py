"""Builds the models of a small lake, where nearly all the time is DuckDB's planning, which takes one core a query."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from analytics.builders import Builder
from analytics.generated import UNION
from analytics.models import Node
from analytics.sqltext import sources_in

# Up to here, all records fit in memory many times over.
MAX_RECORDS = 10_000
# More than two cores can use, since some wait for their inputs.
THREADS = 6


class SmallLakeBuilder(Builder):
    """Computes models side by side, each as soon as its inputs are there."""

    def build(self, names: Iterable[str]) -> None:
        if not (lacking := [name for name in names if not self.has_built(name)]):
            return
        self.define_records()
        plan = self.catalog.plan(lacking, lambda node: node.layer == "macros" or self.has_built(node.name))
        jobs: dict[str, Future[None]] = {}
        lock = threading.Lock()
        with ThreadPoolExecutor(THREADS, "model", self.database.connect_this_thread) as pool:
            for node in plan:
                if node.layer != "macros" and not self.has_built(node.name):
                    inputs = [jobs[name] for name in self.catalog.references(node) if name in jobs]
                    jobs[node.name] = pool.submit(self._compute, node, inputs, lock)
        for job in jobs.values():
            job.result()
        super().build(lacking)

    def is_view(self, node: Node) -> bool:
        """A view would be planned again for each model that reads it."""
        return False

    def is_quick_to_read(self, node: Node) -> bool:
        return True

    def stored(self, node: Node) -> dict[str, list[str]]:
        return {}

    def _compute(self, node: Node, inputs: list[Future[None]], lock: threading.Lock) -> None:
        for job in inputs:
            job.result()
        if self.needs_no_input(node):
            return
        names = self.catalog.references(node)
        if not node.file and UNION in node.text:
            # Most stages and causes have no rows, and each part of a union is planned.
            contract, *parts = node.text.split(UNION)
            parts = [part for part in parts if not self.is_skipped(self.catalog.nodes[part.split()[-1]])]
            node = replace(node, text=UNION.join([contract, *parts]))
            names = sorted(sources_in(node.text))
        # What is not there yet is a macro or an empty table, which is made only once something reads it.
        with lock:
            for name in names:
                self.build_one(self.catalog.nodes[name])
        self.build_one(node)
