# From the checkout: micromamba create -f environment.yml (or conda env create -f environment.yml)
name: nrpd
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  # conda-forge picks the CPU or the CUDA build to suit the machine, which pip does not.
  - pytorch>=2.11
  - pip
  - pip:
      - --editable .[dev]
