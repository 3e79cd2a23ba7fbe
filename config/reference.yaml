# The paper's own stack beside causym's engines, on a small grid: make test-peers
name: reference

methods:
  gcastle_golem: {label: GOLEM (gCastle), discovery: gcastle_golem}
  gcastle_notears_nonlinear: {label: NotearsNonlinear (gCastle), discovery: gcastle_notears_nonlinear}
  gcastle_grandag: {label: GraN-DAG (gCastle), discovery: gcastle_grandag}
  bnlearn_hc: {label: Hill climbing (bnlearn), discovery: "bnlearn::hc"}
  bnlearn_pc: {label: PC (bnlearn), discovery: "bnlearn::pc.stable"}
  pysr_true_graph: {label: "PySR, true graph", discovery: true_graph, regressor: pysr, regressor_options: {niterations: 10}}
  operon_true_graph: {label: "Operon, true graph", discovery: true_graph, regressor: operon}

experiments:
  discovery:
    datasets: [symprod]
    sizes: [200]
    iterations: 1
    methods:
      - golem
      - gcastle_golem
      - notears_nonlinear
      - gcastle_notears_nonlinear
      - grandag
      - gcastle_grandag
      - pc
      - bnlearn_pc
      - bnlearn_hc
      - miic
    figures:
      discovery_speed: {title: Causal discovery, kind: overview}

  regression:
    datasets: [symprod]
    sizes: [200]
    iterations: 1
    methods: [sr_true_graph, pysr_true_graph, operon_true_graph]
    figures:
      regression_speed: {title: Symbolic regression, kind: overview}
      regression_equations: {title: Equations, kind: equations}
