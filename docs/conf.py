"""Sphinx's settings. Build the site with `sphinx-build -W docs build/site`."""

import re
from pathlib import Path

import lcplug_core

project = "lcplug"
author = copyright = "The lcplug developers"
release = lcplug_core.__version__

extensions = ["myst_nb", "sphinx.ext.autodoc", "numpydoc"]
html_theme = "furo"
html_title = f"lcplug {release}"
html_copy_source = False
html_static_path = ["tables.css"]
html_css_files = ["tables.css"]

# Links to headings are spelt as a repository's own viewer spells them.
myst_heading_anchors = 3

nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_timeout = 600  # The first run compiles the kernels.
nb_output_stderr = "remove"

default_role = "code"
python_use_unqualified_type_names = True
maximum_signature_line_length = 100
autodoc_member_order = "bysource"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"


def add_navigation(app, page, source):
    """Each list of pages in index.md becomes part of the sidebar, so it stays plain Markdown."""
    if page != "index":
        return
    for section in Path(app.srcdir, "index.md").read_text("utf-8").split("\n## ")[1:]:
        if pages := re.findall(r"(?m)^- \[.*?\]\(([\w-]+)\.(?:md|ipynb)\)", section):
            lines = [":hidden:", f":caption: {section.splitlines()[0]}", "", *pages]
            source[0] += "\n```{toctree}\n" + "\n".join(lines) + "\n```\n"


def hide_factories(app, kind, name, thing, options, signature, returns):
    """A dataclass shows some defaults as `<factory>`, which Sphinx cannot parse."""
    return signature and signature.replace("<factory>", "..."), returns


def setup(app):
    app.connect("autodoc-process-signature", hide_factories)
    app.connect("source-read", add_navigation)
