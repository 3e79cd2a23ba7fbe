# This build of PySR ships its Julia packages, so it runs with no further download.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pysr=0.16.8
  - julia=1.10.0
  - numpy=1.26.4
  - pandas=2.3.3
  - scikit-learn=1.4.2
  - sympy=1.12.1
