# conda-forge picks a GPU build of torch where it finds a driver, and the CPU build elsewhere.
name: minitx
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12 # Binder reads only this form, and otherwise starts from a Python that is too old
  - anywidget>=0.9.21
  - babel>=2.14
  - filelock>=3.15
  - huggingface_hub>=1.1
  - ipython>=7.34
  - jaxtyping>=0.3
  - jinja2>=3.1.6
  - jupyterlab>=4.4,<5
  - markdown-it-py>=3
  - matplotlib-base>=3.9
  - nbformat>=5.9
  - numpy>=1.26
  - pooch>=1.8
  - psutil>=5.9
  - pytorch>=2.6
  - sacrebleu>=2.4
  - safetensors>=0.5
  - seaborn>=0.13
  - tokenizers>=0.21,<1
  - tqdm>=4.66
  - typer>=0.16
  - pip
  - pip:
      - -e .[deploy] # which also brings jupyterlab-deck and JupyterLab's language pack
