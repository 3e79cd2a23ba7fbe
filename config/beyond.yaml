# causym.fit beside MIIC-SR, the discovery baselines and DoWhy-GCM: make beyond
name: beyond

datasets:
  random10: {label: "Random models, 10 columns", random_dag: {columns: 10}}
  random20: {label: "Random models, 20 columns", random_dag: {columns: 20}}
  non_additive: {label: Random models with non-additive noise, random_dag: {columns: 10, additive: false}}
  confounded: {label: Random models with 3 hidden confounders, random_dag: {columns: 10, confounders: 3}}

  # The continuous models of CSuite (Geffner et al., 2022). The first five follow its README, and the last
  # two its generator.
  lingauss:
    label: CSuite lingauss, whose direction cannot be identified
    columns:
      X0: &normal {distribution: normal}
      X1: {equation: X0/2, noise: {distribution: normal, sd: 0.8660254}}
  linexp:
    label: CSuite linexp
    columns:
      X0: -log(U0) - 1
      X1: X0/2 + sqrt(3)/2*(-log(U1) - 1)
      U0: {distribution: uniform}
      U1: {distribution: uniform}
    hidden: [U0, U1]
  nonlingauss:
    label: CSuite nonlingauss
    columns:
      X0: *normal
      X1: {equation: sqrt(6)*exp(-X0^2), noise: {distribution: normal, sd: 0.5627774}}
  nonlin_simpson:
    label: CSuite nonlin_simpson
    columns:
      X0: *normal
      X1: {equation: log(1 + exp(1 - X0)), noise: {distribution: normal, sd: 0.3872983}}
      X2: tanh(2*X1) + 1.5*X0 - 1 + tanh(N2)
      X3: {equation: 5*tanh((X2 - 4)/5) + 3, noise: {distribution: laplace, scale: 0.3162278}}
      N2: *normal
    hidden: [N2]
  symprod_simpson:
    label: CSuite symprod_simpson
    columns:
      X0: *normal
      X1: {equation: 2*tanh(2*X0), noise: {distribution: student_t, df: 3, scale: 0.3162278}}
      X2: {equation: X0*X1/2, noise: {distribution: laplace, scale: 0.7071068}}
      X3: {equation: tanh(1.5*X0), noise: {distribution: normal, sd: 0.5477226}}
  large_backdoor:
    label: CSuite large_backdoor
    columns:
      X0: log(1 + exp(1.8*N0)) - 1
      X1: 1.5*(log(1 + exp(X0 + 1)) + log(1 + exp(0.5)) - 3) + 0.25*N1
      X2: log(1 + exp(X0 + 1)) + log(1 + exp(0.5 + N2)) - 3
      X3: log(1 + exp(X1 + 1)) + log(1 + exp(0.5 + N3)) - 3
      X4: log(1 + exp(X2 + 1)) + log(1 + exp(0.5 + N4)) - 3
      X5: log(1 + exp(X3 + 1)) + log(1 + exp(0.5 + N5)) - 3
      X6: log(1 + exp(X4 + 1)) + log(1 + exp(0.5 + N6)) - 3
      X7: 1.5*log(1 + exp(X5 + 1)) - 1 + 0.3*N7
      X8: 2 - log(1 + exp((X7 - 1.3*X6)/3 + 1)) + 0.6*N8
      N0: *normal
      N1: *normal
      N2: *normal
      N3: *normal
      N4: *normal
      N5: *normal
      N6: *normal
      N7: *normal
      N8: {distribution: laplace}
    hidden: [N0, N1, N2, N3, N4, N5, N6, N7, N8]
  weak_arrows:
    label: CSuite weak_arrows
    columns:
      X0: log(1 + exp(1.8*N0)) - 1
      X1: 0.75*(log(1 + exp(X0 + 1)) + log(1 + exp(0.5)) - 3) + 0.75*N1
      X2: log(1 + exp(1.5 - X0)) + log(1 + exp(0.5 + N2)) - 3
      X3: log(1 + exp(1.5 - X1)) + log(1 + exp(0.5 + N3)) - 3
      X4: log(1 + exp(X2 + 1)) + log(1 + exp(0.5 + N4)) - 3
      X5: log(1 + exp(X3 + 1)) + log(1 + exp(0.5 + N5)) - 3
      X6: log(1 + exp(X4 + 1)) + log(1 + exp(0.5 + N6)) - 3
      X7: 1.5*log(1 + exp(X5 + 1)) - 1 + 0.3*N7
      X8: log(1 + exp(0.1*(X0 + X1 + X2 + X3 + X4 + X5) + 0.5*X6 + 0.7*X7 + 1)) - 2 + 0.5*N8
      N0: *normal
      N1: *normal
      N2: *normal
      N3: *normal
      N4: *normal
      N5: *normal
      N6: *normal
      N7: *normal
      N8: {distribution: laplace}
    hidden: [N0, N1, N2, N3, N4, N5, N6, N7, N8]

  light_tunnel:
    label: Light tunnel
    catalogue: light_tunnel
    edges:
      [
        [red, current], [red, ir_1], [red, ir_2], [red, ir_3], [red, vis_1], [red, vis_2],
        [red, vis_3], [green, current], [green, ir_1], [green, ir_2], [green, ir_3], [green, vis_1],
        [green, vis_2], [green, vis_3], [blue, current], [blue, ir_1], [blue, ir_2], [blue, ir_3],
        [blue, vis_1], [blue, vis_2], [blue, vis_3], [pol_1, angle_1], [pol_1, ir_3], [pol_1, vis_3],
        [pol_2, angle_2], [pol_2, ir_3], [pol_2, vis_3], [l_11, ir_1], [l_11, vis_1], [l_12, ir_1],
        [l_12, vis_1], [l_21, ir_2], [l_21, vis_2], [l_22, ir_2], [l_22, vis_2], [l_31, ir_3],
        [l_31, vis_3], [l_32, ir_3], [l_32, vis_3],
      ]
  # The 17-edge reference graph, as in benchpress.
  sachs:
    label: Sachs, baseline rows
    catalogue: sachs
    edges:
      [
        [erk, akt], [mek, erk], [pip3, pip2], [pka, akt], [pka, erk], [pka, jnk],
        [pka, mek], [pka, p38], [pka, raf], [pkc, jnk], [pkc, mek], [pkc, p38],
        [pkc, pka], [pkc, raf], [plc, pip2], [plc, pip3], [raf, mek],
      ]

methods:
  causym_true_graph: {label: "causym.fit, true graph", discovery: true_graph, model: scm}
  dowhy_lingam: {label: DirectLiNGAM + DoWhy, discovery: direct_lingam, model: dowhy}
  dowhy_true_graph: {label: "DoWhy, true graph", discovery: true_graph, model: dowhy}

experiments:
  random:
    datasets: [random10, random20, non_additive, confounded]
    sizes: [1000]
    iterations: 5
    causal_scores: true
    methods: [causym_fit, causym_true_graph, miic_sr, dowhy_lingam, dowhy_true_graph, pc, boss, ica_lingam, golem]
    figures:
      random10: {kind: overview, dataset: random10}
      random20: {kind: overview, dataset: random20}
      non_additive: {kind: overview, dataset: non_additive}
      confounded: {kind: overview, dataset: confounded}

  csuite:
    datasets: [lingauss, linexp, nonlingauss, nonlin_simpson, symprod_simpson, large_backdoor, weak_arrows]
    sizes: [2000]
    iterations: 3
    causal_scores: true
    methods: &methods [causym_fit, causym_true_graph, miic_sr, dowhy_lingam, dowhy_true_graph, pc, boss]
    figures:
      lingauss: {kind: overview, dataset: lingauss}
      linexp: {kind: overview, dataset: linexp}
      nonlingauss: {kind: overview, dataset: nonlingauss}
      nonlin_simpson: {kind: overview, dataset: nonlin_simpson}
      symprod_simpson: {kind: overview, dataset: symprod_simpson}
      large_backdoor: {kind: overview, dataset: large_backdoor}
      weak_arrows: {kind: overview, dataset: weak_arrows}

  light_tunnel:
    datasets: [light_tunnel]
    sizes: [9000]
    iterations: 1
    causal_scores: true
    methods: *methods
    figures:
      light_tunnel: {kind: overview, dataset: light_tunnel}

  sachs:
    datasets: [sachs]
    sizes: [800]
    iterations: 3
    causal_scores: true
    methods: *methods
    figures:
      sachs: {kind: overview, dataset: sachs}
