# Reproduces the MIIC-SR paper. config/README.md describes every key.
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

  miic_sdg: {label: MIIC-SDG, colour: "#2b4bc8", synthesiser: miic_sdg}
  cart: {label: CART (as synthpop), colour: "#f781bf", synthesiser: cart}
  independent: {label: Independent marginals, colour: "#808000", synthesiser: independent}
  uniform: {label: Uniform marginals, colour: "#b2182b", synthesiser: uniform}
  floor: {label: Floor (true against true), colour: "#999999", synthesiser: true_sample}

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
      - miic_sr
      - pc_sr
      - miic_glm
      - pc_glm
      - miic_sr_table_s3
      - sr_no_graph
      - sr_true_graph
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
      figure_s2_boss: {title: Figure S2 with BOSS, kind: graph_scores, methods: [miic, pc, boss]}
      figure_s3: {title: Figure S3, kind: node_errors}
      figure_s4: {title: Figure S4, kind: distances, sizes: [100, 200, 500, 1000, 5000]}

  steel:
    datasets: [steel]
    sizes: [500, 1000, 5000]
    iterations: 10
    methods:
      [miic_sr, pc_sr, miic_glm, pc_glm, sr_no_graph, sr_true_graph, miic_sdg, cart, independent, uniform, floor]
    figures:
      figure_s5: {title: Figure S5, kind: distances}

  pv_faults:
    datasets: [pv_faults]
    sizes: [500]
    iterations: 10
    methods: [miic_sr, pc_sr, miic_glm, pc_glm, sr_no_graph, miic_sdg, cart, independent, uniform, floor]
    figures:
      figure_s6: {title: Figure S6, kind: distances}
