# R functions as methods. Add the conda-forge build of any other R package here, as r-<name>.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pandas
  - rpy2
  - r-base=4.5
  - r-bnlearn
