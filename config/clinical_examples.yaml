# Two tasks that are not in the DASR paper, as examples of adding your own.
name: clinical_examples

tasks:
  # A file of yours. This one is the data set `lungcap` of the R package GLMsData, saved as CSV.
  fev_boston:
    label: Lung function of children
    file: $CAUSYM_DATA/fev_boston/data.csv
    target: FEV
    unit: L
    columns: {age: Age, height: {equation: 2.54*Ht}, male: {column: Gender, equals: M}}
    bases: [0.06537*age + 0.00011496*height^2 - 0.871]
    strata: [male]
    equations:
      NHANES III (1999):
        male == 1: -0.7453 - 0.04106*age + 0.004477*age^2 + 0.00014098*height^2
        male == 0: -0.871 + 0.06537*age + 0.00011496*height^2

  ett_depth_shim:
    label: Tube depth on X-ray
    catalogue: ett_depth_shim
    target: depth
    unit: cm
    columns: {depth: tube_depth_G, age: age_c, height: ht, weight: wt}
    bases: [age/2 + 12, height*0.1 + 4]
    equations:
      PALS (2020): age/2 + 12
      HBF-2 (2023): 0.1*height + 4

experiments:
  examples:
    tasks: [fev_boston, ett_depth_shim]
    methods: [dasr, linear]
