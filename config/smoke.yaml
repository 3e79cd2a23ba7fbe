# Every stage and every kind of figure on a small grid, with no download.
name: smoke
strict: true

tasks:
  ett_simulated: {rows: 500}

methods:
  dasr_he: {tasks: null, regressor_options: {degrees: [31], polish: 60}}

experiments:
  colliders:
    datasets: [colliders]
    sizes: [1000]
    iterations: 2
    methods: [miic_sr, sr_no_graph]

  symprod:
    datasets: [symprod]
    sizes: [200, 1000]
    iterations: 2
    methods: [miic, golem, miic_sr, pc_glm, cart, floor]
    figures: {figure_s2_boss: null}

  steel:
    datasets: [steel]
    sizes: [500]
    iterations: 2
    methods: [miic_glm, uniform]

  clinical:
    tasks: [ett_simulated]
    methods: [dasr, dasr_he, linear]
    figures: {dasr_table_10: null}
