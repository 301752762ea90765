"""Runs the map and its peers on the same queries, each in a process of its own, for `map.py`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

# Each script is given a folder, indexes it, and answers the queries on its standard input.
# It prints the CPU seconds of each query and its results: a path with a symbol, or with the first
# and last line of each part of it.
MAP = """
import json, sys, time
from pathlib import Path
from sweepspace_tui.codemap.index import Index
from sweepspace_tui.codemap.search import search

index, answers = Index(Path(sys.argv[1]), Path(sys.argv[2])), []
index.answer(lambda checkout: search(checkout, "warm up", 1))
print("indexed", flush=True)
for query in json.load(sys.stdin):
    start = time.process_time()
    hits = index.answer(lambda checkout: search(checkout, query, 50))
    answers.append([time.process_time() - start, [[path, one.symbol] for path, one in hits]])
index.close()
print(json.dumps(answers))
"""

SEMBLE = """
import json, sys, time
from semble import SembleIndex

root, scratch, model = sys.argv[1:]
alpha = None
if model == "none":
    import numpy
    from model2vec import StaticModel
    from tokenizers import Tokenizer, models

    alpha, model = 0, scratch + "/model"
    tokenizer = Tokenizer(models.WordLevel({"[UNK]": 0}, "[UNK]"))
    StaticModel(numpy.ones((1, 2), "float32"), tokenizer).save_pretrained(model)
index, answers = SembleIndex.from_path(root, model_path=model or None), []
print("indexed", flush=True)
for query in json.load(sys.stdin):
    start = time.process_time()
    chunks = [one.chunk for one in index.search(query, top_k=50, alpha=alpha)]
    found = [[one.file_path, one.start_line, one.end_line] for one in chunks]
    answers.append([time.process_time() - start, found])
print(json.dumps(answers))
"""

# `explore` is the tool that it gives agents. `context` is what its command of that name calls.
# The second to run finds the first one's index.
CODEGRAPH = r"""
const [root, , bundle, way] = process.argv.slice(2);
const CodeGraph = require(bundle + "/lib/dist/index.js").default;
const { ToolHandler } = require(bundle + "/lib/dist/mcp/tools.js");
const ways = {
  async explore(graph, query) {
    const reply = await new ToolHandler(graph).execute("codegraph_explore", { query });
    if (reply.isError) throw new Error(reply.content[0].text);
    return reply.content[0].text.split(/^\*\*`/m).slice(1).map(file => [
      file.split("`")[0], ...(file.match(/^\d+(?=\t)/gm) || []).flatMap(line => [+line, +line]),
    ]);
  },
  async context(graph, query) {
    const found = await graph.findRelevantContext(query, { searchLimit: 10, maxNodes: 50 });
    const all = found.nodes;
    const nodes = [...new Set([...found.roots, ...all.keys()])].map(n => all.get(n));
    return nodes.filter(Boolean).map(one => [one.filePath, one.startLine, one.startLine]);
  },
};
(async () => {
  const known = require("fs").existsSync(root + "/.codegraph");
  const graph = await (known ? CodeGraph.open(root) : CodeGraph.init(root, { index: true }));
  const answers = [];
  console.log("indexed");
  for (const query of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
    const start = process.cpuUsage();
    const lines = await ways[way](graph, query);
    const { user, system } = process.cpuUsage(start);
    answers.push([(user + system) / 1e6, lines]);
  }
  graph.close();
  process.stdout.write(JSON.stringify(answers) + "\n", () => process.exit());
})();
"""


class Run(NamedTuple):
    wall: float
    cpu: float
    """Of indexing, with the process's start."""
    answers: list


def contestants(options):
    """Each one's name, interpreter, script, further arguments and environment."""
    yield "The map", [sys.executable], MAP, [], {}
    if options.before:
        yield "The map before", [sys.executable], MAP, [], {"PYTHONPATH": str(options.before)}
    if options.semble:
        name = f"semble, model {Path(options.semble_model).name or 'default'}"
        yield name, [options.semble], SEMBLE, [options.semble_model], {}
    if bundle := options.codegraph:
        node = [bundle / "node", "--liftoff-only", "--no-warnings"]
        for way in ("explore", "context"):
            yield f"codegraph {way}", node, CODEGRAPH, [bundle, way], {"DO_NOT_TRACK": "1"}


def run(interpreter, script, arguments, environment, root, queries):
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "script")
        file.write_text(script)
        before, start = os.times(), time.perf_counter()
        with subprocess.Popen(
            [*interpreter, file, root, scratch, *arguments],
            env=os.environ | environment | {"SEMBLE_CACHE_LOCATION": scratch},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            assert "indexed\n" in process.stdout, "It ended before it had an index."
            wall = time.perf_counter() - start
            answers = json.loads(process.communicate(json.dumps(queries))[0].splitlines()[-1])
    cpu = sum(os.times()[2:4]) - sum(before[2:4]) - sum(seconds for seconds, _ in answers)
    return Run(wall, cpu, answers)
