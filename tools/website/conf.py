"""Sphinx's settings for the course site."""

from looplab.course.notebooks import PREDICTIONS_STYLE
from website.sources import FILE_SCHEME, PAGE_PATTERNS

project = html_title = "Loop Engineering"
root_doc = "README"
include_patterns = PAGE_PATTERNS
extensions = ["myst_nb", "website.extension"]
nb_execution_mode = "off"  # The saved outputs are shown, and the tests keep them current.
myst_heading_anchors = 4
myst_enable_extensions = ["html_image"]
myst_url_schemes = ["http", "https", "mailto", FILE_SCHEME]
highlight_language = "none"
smartquotes = False  # They would turn an option's two hyphens into a dash.
templates_path = ["templates"]
html_theme = "furo"
html_static_path = [
    "static/site.css",
    "static/chapters.js",
    "static/predictions.js",
    "static/search.js",
    str(PREDICTIONS_STYLE),
]
html_css_files = [PREDICTIONS_STYLE.name, "site.css"]
html_js_files = ["chapters.js", "predictions.js"]
html_copy_source = html_show_copyright = html_use_index = False
