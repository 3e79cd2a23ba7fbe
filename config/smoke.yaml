# Every stage and every kind of figure on a small grid, with no download.
name: smoke
strict: true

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
    methods: [miic, pc, direct_lingam, miic_sr, pc_glm, uniform, floor]

  steel:
    datasets: [steel]
    sizes: [500]
    iterations: 2
    methods: [miic_glm, sr_true_graph, floor]
