# Reproduces the MIIC-SR and DASR papers. config/README.md describes every key.
name: paper

datasets:
  colliders:
    label: Two colliders
    noise_sd: 0
    columns: &colliders
      X: {distribution: normal}
      Z: {distribution: normal}
      K: {distribution: normal}
      B: 2.5*Z + 2.2*K
      A: 2.21*X + 3.11*B

  # Not in the paper. Exact equations defeat the tests of independence that PC relies on.
  colliders_noisy:
    label: Two colliders with noise
    noise_sd: 0.1
    columns: *colliders

  symprod:
    label: Symprod Simpson
    columns:
      X0: {distribution: normal}
      X1: 2*tanh(2*X0) + Z1/sqrt(10)
      X2: X0*X1/2 + Z2/sqrt(2)
      X3: tanh(1.5*X0) + sqrt(3/10)*Z3
      Z1: {distribution: student_t, df: 3}
      Z2: {distribution: laplace, scale: 1}
      Z3: {distribution: normal}

  # The paper leaves lambda0, m, Y and the correlations unstated: see docs/reproduction.md.
  steel:
    label: Steel toughness
    constants: {lambda0: 50}
    columns:
      T: {distribution: uniform, low: -200, high: 50}
      alpha0: {distribution: normal, mean: 25, sd: 3}
      alpha1: {distribution: normal, mean: 0.05, sd: 0.01}
      lambda1: {distribution: normal, mean: 10, sd: 2}
      lambda3: {distribution: normal, mean: 0.01, sd: 0.002}
      m: {distribution: lognormal, median: 4, log_sd: 0.1}
      K0: alpha0 + alpha1*T
      Ku: lambda0 + lambda1*exp(lambda3*T)
      Y: K0 + (Ku - K0)*gamma(1 + 1/m)
    correlations:
      - [alpha0, alpha1, 0.5]
      - [lambda1, lambda3, -0.5]

  pv_faults:
    label: Photovoltaic faults
    catalogue: pv_faults

tasks:
  # The public extract has no cystatin C (SCYS) or height: docs/clinical.md shows how to supply them.
  gfr:
    label: GFR
    catalogue: gfr_kinshasa
    target: gfr
    unit: mL/min/1.73 m²
    columns: {gfr: mgfr_iohexol, age: age, female: {column: sex, equals: female}, SCR: creatinine_mg_dl}
    bases: ["(141 * SCR^-1.209) * 0.993^age"]
    strata: [female, SCR <= 0.9 - 0.2*female]
    limits: {age: [18, 110], SCR: [0.1, 20], gfr: [0, 250]}
    stages: [15, 30, 60, 90]
    held_out: {folds: 5, repeats: 3}
    # Multiplied out for each stratum, as in the paper's Table 1. WEF has the ethnic factor; NEF has none.
    equations: &gfr_equations
      MDRD NEF (2006):
        female == 1: 129.85 * SCR^-1.154 * age^-0.203
        female == 0: 175 * SCR^-1.154 * age^-0.203
      MDRD WEF (2006):
        female == 1: 157.378 * SCR^-1.154 * age^-0.203
        female == 0: 212.1 * SCR^-1.154 * age^-0.203
      Schwartz Equation (2009): 0.413 * height / SCR
      CKD-EPI Creatinine NEF (2009):
        female == 1 and SCR <= 0.7: 128.056 * SCR^-0.329 * 0.993^age
        female == 1 and SCR > 0.7: 93.5591 * SCR^-1.209 * 0.993^age
        female == 0 and SCR <= 0.9: 135.025 * SCR^-0.411 * 0.993^age
        female == 0 and SCR > 0.9: 124.136 * SCR^-1.209 * 0.993^age
      CKD-EPI Creatinine WEF (2009):
        female == 1 and SCR <= 0.7: 148.417 * SCR^-0.329 * 0.993^age
        female == 1 and SCR > 0.7: 108.435 * SCR^-1.209 * 0.993^age
        female == 0 and SCR <= 0.9: 156.493 * SCR^-0.411 * 0.993^age
        female == 0 and SCR > 0.9: 143.874 * SCR^-1.209 * 0.993^age
      CKD-EPI Cystatin C (2012):
        female == 1 and SCYS <= 0.8: 110.894 * SCYS^-0.499 * 0.996^age
        female == 1 and SCYS > 0.8: 92.1661 * SCYS^-1.328 * 0.996^age
        female == 0 and SCYS <= 0.8: 118.985 * SCYS^-0.499 * 0.996^age
        female == 0 and SCYS > 0.8: 98.8906 * SCYS^-1.328 * 0.996^age
      CKD-EPI Creatinine-Cystatin C NEF (2012):
        female == 1 and SCR <= 0.7 and SCYS <= 0.8: 109.443 * SCR^-0.248 * SCYS^-0.375 * 0.995^age
        female == 1 and SCR <= 0.7 and SCYS > 0.8: 101.537 * SCR^-0.248 * SCYS^-0.711 * 0.995^age
        female == 1 and SCR > 0.7 and SCYS <= 0.8: 96.4953 * SCR^-0.601 * SCYS^-0.375 * 0.995^age
        female == 1 and SCR > 0.7 and SCYS > 0.8: 89.525 * SCR^-0.601 * SCYS^-0.711 * 0.995^age
        female == 0 and SCR <= 0.9 and SCYS <= 0.8: 121.484 * SCR^-0.207 * SCYS^-0.375 * 0.995^age
        female == 0 and SCR <= 0.9 and SCYS > 0.8: 112.709 * SCR^-0.207 * SCYS^-0.711 * 0.995^age
        female == 0 and SCR > 0.9 and SCYS <= 0.8: 116.545 * SCR^-0.601 * SCYS^-0.375 * 0.995^age
        female == 0 and SCR > 0.9 and SCYS > 0.8: 108.126 * SCR^-0.601 * SCYS^-0.711 * 0.995^age
      CKD-EPI Creatinine-Cystatin C WEF (2012):
        female == 1 and SCR <= 0.7 and SCYS <= 0.8: 118.198 * SCR^-0.248 * SCYS^-0.375 * 0.995^age
        female == 1 and SCR <= 0.7 and SCYS > 0.8: 109.66 * SCR^-0.248 * SCYS^-0.711 * 0.995^age
        female == 1 and SCR > 0.7 and SCYS <= 0.8: 104.215 * SCR^-0.601 * SCYS^-0.375 * 0.995^age
        female == 1 and SCR > 0.7 and SCYS > 0.8: 96.687 * SCR^-0.601 * SCYS^-0.711 * 0.995^age
        female == 0 and SCR <= 0.9 and SCYS <= 0.8: 131.203 * SCR^-0.207 * SCYS^-0.375 * 0.995^age
        female == 0 and SCR <= 0.9 and SCYS > 0.8: 121.726 * SCR^-0.207 * SCYS^-0.711 * 0.995^age
        female == 0 and SCR > 0.9 and SCYS <= 0.8: 125.868 * SCR^-0.601 * SCYS^-0.375 * 0.995^age
        female == 0 and SCR > 0.9 and SCYS > 0.8: 116.776 * SCR^-0.601 * SCYS^-0.711 * 0.995^age
      CKD-EPI Creatinine (2021):
        female == 1 and SCR <= 0.7: 131.867 * SCR^-0.241 * 0.9938^age
        female == 1 and SCR > 0.7: 93.667 * SCR^-1.2 * 0.9938^age
        female == 0 and SCR <= 0.9: 137.553 * SCR^-0.302 * 0.9938^age
        female == 0 and SCR > 0.9: 125.135 * SCR^-1.2 * 0.9938^age
      CKD-EPI Creatinine-Cystatin C (2021):
        female == 1 and SCR <= 0.7 and SCYS <= 0.8: 111.875 * SCR^-0.219 * SCYS^-0.323 * 0.9961^age
        female == 1 and SCR <= 0.7 and SCYS > 0.8: 101.074 * SCR^-0.219 * SCYS^-0.778 * 0.9961^age
        female == 1 and SCR > 0.7 and SCYS <= 0.8: 99.6303 * SCR^-0.544 * SCYS^-0.323 * 0.9961^age
        female == 1 and SCR > 0.7 and SCYS > 0.8: 90.0114 * SCR^-0.544 * SCYS^-0.778 * 0.9961^age
        female == 0 and SCR <= 0.9 and SCYS <= 0.8: 123.721 * SCR^-0.144 * SCYS^-0.323 * 0.9961^age
        female == 0 and SCR <= 0.9 and SCYS > 0.8: 111.776 * SCR^-0.144 * SCYS^-0.778 * 0.9961^age
        female == 0 and SCR > 0.9 and SCYS <= 0.8: 118.615 * SCR^-0.544 * SCYS^-0.323 * 0.9961^age
        female == 0 and SCR > 0.9 and SCYS > 0.8: 107.163 * SCR^-0.544 * SCYS^-0.778 * 0.9961^age

  gfr_simulated:
    label: GFR, simulated cohort
    cohort: gfr
    rows: 1000
    target: gfr
    unit: mL/min/1.73 m²
    columns: [age, female, SCR, SCYS, height]
    bases: ["SCR^-0.601 * ((135 * SCYS^-0.711) * 0.995^age)"]
    strata: [female, SCR <= 0.9 - 0.2*female, SCYS <= 0.8]
    limits: {age: [18, 110], SCR: [0.1, 20], SCYS: [0.2, 10], height: [120, 230], gfr: [0, 250]}
    stages: [15, 30, 60, 90]
    held_out: &one_split {folds: 5, every_fold: false}
    equations: *gfr_equations

  ett_diameter:
    label: Tube diameter
    catalogue: ett_snuh
    target: diameter
    unit: mm
    columns: {diameter: airway_tube_size, age: age_cal, height: height, weight: weight}
    bases: &diameter_bases [age/4 + 4, height/30 + 2, weight/10 + 3.5]
    limits: &diameter_limits {age: [0.001, 18], height: [25, 210], weight: [0.3, 200], diameter: [0, 12]}
    held_out: *one_split
    equations: &diameter_equations
      ABF (1957): age/4 + 4
      HBF (2008): height/30 + 2
      WBF (2009): weight/10 + 3.5

  ett_depth:
    label: Tube depth
    catalogue: ett_snuh
    target: depth
    unit: cm
    columns: {depth: fixed, age: age_cal, height: height, weight: weight}
    bases: [age/2 + 12, height*0.1 + 4]
    limits: {age: [0.001, 18], height: [25, 210], weight: [0.3, 200], depth: [0, 35]}
    held_out: *one_split
    equations:
      PALS (2020): age/2 + 12
      HBF-2 (2023): 0.1*height + 4

  ett_simulated:
    label: Tube diameter, simulated cohort
    cohort: ett
    rows: 5000
    target: diameter
    unit: mm
    columns: [age, height, weight]
    bases: *diameter_bases
    limits: *diameter_limits
    held_out: *one_split
    equations: *diameter_equations

methods:
  miic: {label: MIIC, colour: "#000000", discovery: miic}
  pc: {label: PC, colour: "#e6a800", discovery: pc}
  direct_lingam: {label: DirectLiNGAM, colour: "#0072b2", discovery: direct_lingam}
  ica_lingam: {label: ICA-LiNGAM, colour: "#cc79a7", discovery: ica_lingam}
  golem: {label: GOLEM, colour: "#1b9e77", discovery: golem}
  notears_nonlinear: {label: NotearsNonlinear, colour: "#e7298a", discovery: notears_nonlinear}
  grandag: {label: GraN-DAG, colour: "#a6761d", discovery: grandag}
  boss: {label: BOSS, colour: "#7570b3", discovery: boss}

  miic_sr: {label: MIIC-SR, colour: "#000000", discovery: miic, regressor: symbolic}
  pc_sr: {label: PC-SR, colour: "#e6a800", discovery: pc, regressor: symbolic}
  miic_glm: {label: MIIC-GLM, colour: "#56b4e9", discovery: miic, regressor: glm}
  pc_glm: {label: PC-GLM, colour: "#d55e00", discovery: pc, regressor: glm}
  miic_sr_table_s3:
    {label: MIIC-SR (Table S3), colour: "#7b3294", discovery: miic, regressor: symbolic_table_s3}
  sr_no_graph: {label: "SR, no graph", colour: "#8c510a", regressor: symbolic}
  sr_true_graph: {label: "SR, true graph", colour: "#009e73", discovery: true_graph, regressor: symbolic}

  # Ours, beside the paper's methods.
  equations: {label: Equations (ours), colour: "#00b0d8", discovery: equations}
  causym_fit: {label: causym.fit (ours), colour: "#00b0d8", model: scm}

  miic_sdg: {label: MIIC-SDG, colour: "#2b4bc8", synthesiser: miic_sdg}
  cart: {label: CART (as synthpop), colour: "#f781bf", synthesiser: cart}
  independent: {label: Independent marginals, colour: "#808000", synthesiser: independent}
  uniform: {label: Uniform marginals, colour: "#b2182b", synthesiser: uniform}
  floor: {label: Floor (true against true), colour: "#999999", synthesiser: true_sample}

  dasr: {label: DASR, colour: "#d55e00", regressor: dasr, group: proposed}
  dasr_paper:
    label: DASR (paper's rule)
    colour: "#e6a800"
    regressor: dasr
    regressor_options: {selection: training}
    group: proposed
    published_as: DASR
  dasr_he:
    label: DASR-HE
    colour: "#e7298a"
    regressor: dasr_he
    group: proposed
    tasks: [gfr, ett_diameter, ett_depth]
    protocols: [paper]
  dasr_he_rows:
    label: DASR-HE (rows mode)
    colour: "#f781bf"
    regressor: dasr_he
    regressor_options: {mode: rows, candidates: age^C + C, max_rows: 8192}
    group: proposed
    tasks: [ett_diameter]
    protocols: [paper]
  dsr: {label: DSR, colour: "#0072b2", regressor: dsr, regressor_options: {samples: 40000}, group: other_sr}
  nggp: {label: NGGP, colour: "#56b4e9", regressor: nggp, regressor_options: {samples: 40000}, group: other_sr}
  distilsr: {label: DistilSR, colour: "#7b3294", regressor: distilsr, group: other_sr}
  symbolic: {label: SymbolicRegressor, colour: "#000000", regressor: symbolic}
  linear: {label: LR, colour: "#009e73", regressor: linear, group: other_explainable_ml}
  svr:
    label: SVR
    colour: "#808000"
    regressor: svr
    regressor_options: {max_rows: 4000, tuning_rows: 1000}
    group: other_explainable_ml
  tree: {label: DTR, colour: "#8c510a", regressor: tree, group: other_explainable_ml}

experiments:
  colliders:
    datasets: [colliders, colliders_noisy]
    sizes: [1000]
    iterations: 10
    methods: [miic_sr, pc_sr, sr_no_graph]
    figures:
      figure_1: {title: Figure 1, kind: equations, dataset: colliders, with_graph: true}
      figure_1_noisy: {title: Figure 1 with noise, kind: equations, dataset: colliders_noisy, with_graph: true}

  symprod:
    datasets: [symprod]
    sizes: [100, 200, 500, 1000, 5000, 10000]
    iterations: 10
    methods:
      - miic
      - pc
      - direct_lingam
      - ica_lingam
      - golem
      - notears_nonlinear
      - grandag
      - boss
      - equations
      - miic_sr
      - pc_sr
      - miic_glm
      - pc_glm
      - miic_sr_table_s3
      - sr_no_graph
      - sr_true_graph
      - causym_fit
      - miic_sdg
      - cart
      - independent
      - uniform
      - floor
    figures:
      figure_2: {title: Figure 2, kind: graphs, methods: [miic, pc]}
      figure_3:
        title: Figure 3
        kind: distances
        against: [test]
        sizes: [100, 200, 500, 1000, 5000]
        omit: [miic_sr_table_s3, sr_no_graph, sr_true_graph]
      table_s1: {title: Table S1, kind: equations, omit: [sr_no_graph]}
      figure_s2: {title: Figure S2, kind: graph_scores, omit: [boss]}
      figure_s2_boss: {title: Figure S2 with BOSS, kind: graph_scores, methods: [miic, pc, boss, equations]}
      figure_s3: {title: Figure S3, kind: node_errors}
      figure_s4: {title: Figure S4, kind: distances, sizes: [100, 200, 500, 1000, 5000]}

  steel:
    datasets: [steel]
    sizes: [500, 1000, 5000]
    iterations: 10
    methods:
      [miic_sr, pc_sr, miic_glm, pc_glm, sr_true_graph, causym_fit, miic_sdg, cart, independent, uniform, floor]
    figures:
      figure_s5: {title: Figure S5, kind: distances}

  pv_faults:
    datasets: [pv_faults]
    sizes: [500]
    iterations: 10
    methods: [miic_sr, pc_sr, miic_glm, pc_glm, causym_fit, miic_sdg, cart, independent, uniform, floor]
    figures:
      figure_s6: {title: Figure S6, kind: distances}

  clinical:
    tasks: [gfr, ett_diameter, ett_depth, gfr_simulated, ett_simulated]
    methods: [dasr, dasr_paper, dasr_he, dasr_he_rows, dsr, nggp, distilsr, linear, svr, tree, symbolic]
    figures:
      dasr_table_1: {title: DASR Table 1, kind: known_equations, task: gfr}
      dasr_table_2: {title: DASR Table 2, kind: known_equations, task: ett_diameter}
      dasr_table_3: {title: DASR Table 3, kind: known_equations, task: ett_depth}
      dasr_table_4: {title: DASR Table 4, kind: found_equations, task: gfr}
      dasr_table_5: {title: DASR Table 5, kind: found_equations, task: ett_diameter}
      dasr_table_6: {title: DASR Table 6, kind: found_equations, task: ett_depth}
      dasr_table_7: {title: DASR Table 7, kind: scores, task: gfr}
      dasr_table_8: {title: DASR Table 8, kind: scores, task: ett_diameter}
      dasr_table_9: {title: DASR Table 9, kind: scores, task: ett_depth}
      dasr_figure_1: {title: DASR Figure 1, kind: trade_off, task: gfr}
      dasr_figure_2: {title: DASR Figure 2, kind: agreement, task: gfr}
      dasr_figure_5: {title: DASR Figure 5, kind: trade_off, task: ett_diameter}
      dasr_figure_6: {title: DASR Figure 6, kind: trade_off, task: ett_depth}
      encryption_cost: {title: The cost of encryption, kind: encryption_cost}
      dasr_table_10: {title: DASR Table 10, kind: encryption_precision}
      gfr_simulated_equations: {title: Simulated GFR equations, kind: found_equations, task: gfr_simulated}
      gfr_simulated_scores: {title: Simulated GFR scores, kind: scores, task: gfr_simulated}
      ett_simulated_equations: {title: Simulated tube equations, kind: found_equations, task: ett_simulated}
      ett_simulated_scores: {title: Simulated tube scores, kind: scores, task: ett_simulated}
      ett_simulated_trade_off: {title: Simulated tube trade-off, kind: trade_off, task: ett_simulated}
      ett_simulated_agreement: {title: Simulated tube agreement, kind: agreement, task: ett_simulated}
