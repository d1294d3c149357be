"""Builds the models of a small lake, where nearly all the time is DuckDB's planning, which takes one core a query."""

import threading
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from graphlib import TopologicalSorter

from analytics.builders import Builder
from analytics.generated import UNION
from analytics.models import Node
from analytics.sqltext import sources_in

# Up to here, all records fit in memory many times over.
MAX_RECORDS = 10_000
# Seldom are more models ready at once.
THREADS = 4


class SmallLakeBuilder(Builder):
    """Computes models side by side, each as soon as its inputs are there."""

    def build(self, names: Iterable[str]) -> None:
        if not (lacking := [name for name in names if not self.has_built(name)]):
            return
        self.define_records()
        plan = self.catalog.plan(lacking, lambda node: node.layer == "macros" or self.has_built(node.name))
        models = {node.name: node for node in plan if node.layer != "macros" and not self.has_built(node.name)}
        order = TopologicalSorter({name: models.keys() & self.catalog.references(models[name]) for name in models})
        order.prepare()
        running: dict[Future[None], str] = {}
        lock = threading.Lock()
        with ThreadPoolExecutor(THREADS, "model", self.database.connect_this_thread) as pool:
            while order.is_active():
                running |= {pool.submit(self._compute, models[name], lock): name for name in order.get_ready()}
                for job in wait(running, return_when=FIRST_COMPLETED).done:
                    job.result()
                    order.done(running.pop(job))
        super().build(lacking)

    def is_view(self, node: Node) -> bool:
        """A view would be planned again for each model that reads it."""
        return False

    def is_quick_to_read(self, node: Node) -> bool:
        return True

    def stored(self, node: Node) -> dict[str, list[str]]:
        return {}

    def _compute(self, node: Node, lock: threading.Lock) -> None:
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
