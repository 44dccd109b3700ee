"""A MkDocs hook that lets the search work when the site is opened from a folder, with no network.

A browser refuses to start a worker from a file: address, and the theme's remedy is a script that
it fetches from the web. This one is used in its place, and starts the worker from its text.
"""

import json
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig

SCRIPT = "assets/javascripts/offline_search.js"
TEMPLATE = """if (location.protocol === "file:") {
  const source = new Blob([%s], {type: "text/javascript"});
  window.Worker = class extends Worker {
    constructor() { super(URL.createObjectURL(source)); }
  };
}
"""


def on_config(config: MkDocsConfig) -> None:
    config.extra["polyfills"] = [SCRIPT]


def on_post_build(config: MkDocsConfig) -> None:
    site = Path(config.site_dir)
    (worker,) = site.glob("assets/javascripts/workers/search.*.js")
    (site / SCRIPT).write_text(TEMPLATE % json.dumps(worker.read_text("utf-8")), "utf-8")
