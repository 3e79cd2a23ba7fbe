# gCastle needs torch, but does not declare it.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch-cpu=2.13
  - numpy
  - pandas
  - scipy
  - scikit-learn
  - matplotlib-base
  - networkx
  - tqdm
  - pip
  - pip:
      - gcastle==1.0.4
