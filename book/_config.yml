title: minitx
author: the minitx project
copyright: "2026"

# With https://github.com/OWNER/NAME here, each chapter gets Colab and Binder buttons.
repository:
  url: ""
  branch: main

only_build_toc_files: true
# The .md twin of each notebook would claim the same page. book/ shows the other two.
exclude_patterns: [".*", "**/.*", "**/_build", node_modules, minitx-course, "chapters/*.md"]

execute:
  execute_notebooks: force # the front page and the playground
  exclude_patterns: ["chapters/*.ipynb"] # the extension `outputs` has theirs from their tests
  timeout: 300
  run_in_temp: true

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

latex:
  use_jupyterbook_latex: false

sphinx:
  recursive_update: true
  extra_extensions: [sphinx.ext.autodoc]
  local_extensions:
    anchors: _extensions
    chinese_search: _extensions
    edition: _extensions
    folds: _extensions
    glossary: _extensions
    launching: _extensions
    live_exercises: _extensions
    offline: _extensions
    outputs: _extensions
    playground: _extensions
    reference: _extensions
    slides: _extensions
  config:
    language: en
    myst_heading_anchors: 3
    nb_execution_raise_on_error: true
    # A widget's HTML is live without a kernel, and needs no widget manager from a CDN.
    nb_mime_priority_overrides: [[html, text/html, 5]]
    nb_render_markdown_format: myst
    nb_ipywidgets_js: {}
    nb_code_prompt_show: "Show {type}"
    nb_code_prompt_hide: "Hide {type}"
    mathjax_path: mathjax/tex-chtml.js
    html_show_search_summary: false # it fetches pages, which file:// forbids
    templates_path: [book/_templates]
    html_static_path: [book/_static]
    html_css_files: [course.css]
    html_js_files: [course.js]
    html_favicon: book/_static/icon.svg
    html_show_copyright: false
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []
      article_header_end: [editions.html, article-header-buttons.html]
      search_bar_text: Search the course
      pygments_light_style: github-light-high-contrast
      pygments_dark_style: github-dark-high-contrast
