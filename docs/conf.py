"""The manual's site. Its source folder is the repository's root, so that the pages' links work in both places."""

import shutil
from pathlib import Path

import symtheory

project, release = "symtheory", symtheory.__version__
project_copyright = "2026 The symtheory developers"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/**", "figures/*.md"]
exclude_patterns = [".*", "site", "docs/templates", "**/.ipynb_checkpoints"]
templates_path = [str(Path(__file__).with_name("templates"))]
html_theme = "furo"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "force"
nb_execution_raise_on_error = True
nb_execution_timeout = 300

default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings say what each argument may be, in plainer words
# These keep names such as `coef_`, and several names for one description, as they are written.
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]
# Some file systems could not tell these functions' pages from those of `Group` and `Tradeoff`.
autosummary_filename_map = {
    f"symtheory.{name}": f"symtheory.{name}-function" for name in ("group", "tradeoff")
}

CONTENTS = {
    "Start": "docs/tutorial docs/theorem docs/terms",
    "On your data": "docs/data docs/series docs/curves docs/search docs/kernels docs/shared docs/networks",
    "In theory": "docs/tradeoff docs/simulation docs/shift docs/groups docs/characters docs/theory",
    "Reference": "docs/api docs/cli docs/files docs/figures docs/results docs/limits",
    "The project": "docs/experiments docs/calibration docs/benchmarks docs/development CHANGELOG",
}


def add_contents(app, name, source):
    """The README and the generated tables are plain Markdown, so their place in the site is added here."""
    if name == root_doc:
        for caption, pages in CONTENTS.items():
            source[0] += "\n".join(
                ["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages.split(), "```\n"]
            )
    elif name.startswith("figures/"):
        source[0] = "---\norphan: true\n---\n" + source[0]


def keep_colons(app, what, name, obj, options, lines):
    """Napoleon would take what precedes a colon in an attribute's first line for its type."""
    if what in ("attribute", "property") and lines:
        lines[:0] = ["..", ""]


def add_index(app, error):
    if error is None and app.builder.name == "html":
        shutil.copy(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("autodoc-process-docstring", keep_colons, priority=1)
    app.connect("build-finished", add_index)
