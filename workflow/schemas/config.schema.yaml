$schema: https://json-schema.org/draft/2020-12/schema
description: A causym config, after merging into config/config.yaml.
type: object
additionalProperties: false
required: [name, datasets, methods, experiments]
properties:
  name:
    $ref: "#/$defs/id"
    description: Results go to results/<name>/.
  strict:
    description: Fail the run if any iteration is not ok.
    type: boolean
    default: false
  retry:
    description: Run the cells that are not ok again.
    type: boolean
    default: false
  build_envs:
    description: Build the conda environments that are missing, as --sdm conda does.
    type: boolean
    default: false
  paper_engines:
    description: Run PySR and gCastle, as the paper did, wherever a method names causym's engine for the same job.
    type: boolean
    default: false
  time_limit:
    description: Seconds of wall time that a method may take in one iteration.
    type: number
    exclusiveMinimum: 0
    maximum: 2000000
    default: 1800
  memory_mb:
    description: The memory that a data or cell job asks a cluster for.
    type: integer
    minimum: 100
    default: 4000
  sinkhorn_rows:
    description: The most rows of each table that a distance uses.
    type: integer
    minimum: 2
    maximum: 50000
    default: 5000
  datasets:
    description: Data sets by id.
    type: object
    propertyNames: {$ref: "#/$defs/id"}
    additionalProperties: {$ref: "#/$defs/dataset"}
  tasks:
    description: Clinical tasks by id.
    type: object
    default: {}
    propertyNames: {$ref: "#/$defs/id"}
    additionalProperties: {$ref: "#/$defs/task"}
  methods:
    description: Methods by id.
    type: object
    propertyNames: {$ref: "#/$defs/id"}
    additionalProperties: {$ref: "#/$defs/method"}
  experiments:
    description: Grids of data sets, sizes, iterations and methods, by id.
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/id"}
    additionalProperties:
      if: {required: [tasks]}
      then: {$ref: "#/$defs/task_experiment"}
      else: {$ref: "#/$defs/experiment"}

$defs:
  id:
    title: an id of up to 60 letters, digits, "_" and "-" that does not start with "-"
    type: string
    pattern: "^[A-Za-z0-9_][A-Za-z0-9_-]{0,59}$"
  ids:
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: string}
  names:
    type: [string, array]
    minItems: 1
    uniqueItems: true
    items: {type: string}
  sizes:
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: integer, minimum: 5, maximum: 10000000}
  label:
    type: string
    minLength: 1
    maxLength: 100

  dataset:
    type: object
    additionalProperties: false
    properties:
      label:
        $ref: "#/$defs/label"
        description: Its name in figures. By default its id.
      catalogue:
        description: A public table, by its name in the catalogue.
        type: string
      file:
        description: Your own table.
        type: string
      edges:
        description: The true graph of a file, as the path of an edge list or as [parent, child] pairs.
        type: [string, array]
        items: {type: array, minItems: 2, maxItems: 2}
      drop:
        description: Columns of a file to leave out.
        type: array
        items: {type: string}
      keep:
        description: Columns of a file to use though they look like identifiers, or have many levels.
        type: array
        items: {type: string}
      drop_incomplete:
        description: Leave out the rows of a file that lack a value. By default they stay.
        type: boolean
      read_options:
        description: Settles what is ambiguous in a file, such as its sheet or its decimal mark.
        type: object
      random_dag:
        description: A random non-linear model, new in each iteration unless it has a seed.
        type: object
        additionalProperties: false
        required: [columns]
        properties:
          columns: {description: Their number., type: integer, minimum: 2, maximum: 1000}
          seed: {description: Fixes one model for all iterations., type: integer, minimum: 0}
          max_parents: {description: By default 3., type: integer, minimum: 1, maximum: 20}
          shapes:
            description: The shapes of a parent's term. By default all.
            type: array
            minItems: 1
            items: {enum: [linear, saturating, periodic, kinked, bump]}
          products: {description: The chance of a product of two parents. By default 0.3., type: number, minimum: 0, maximum: 1}
          additive: {description: "If false, the noise also enters each term. By default true.", type: boolean}
          confounders: {description: Hidden causes of two columns each. By default 0., type: integer, minimum: 0, maximum: 1000}
          noises:
            description: The families of the noise. By default all.
            type: array
            minItems: 1
            items: {enum: [normal, laplace, uniform]}
          noise_sd:
            description: The lowest and highest SD of the noise, beside terms of SD 0.7 to 1.3. By default 0.4 and 0.9.
            type: array
            minItems: 2
            maxItems: 2
            items: {type: number, minimum: 0}
      columns:
        description: A true model. Each column is a distribution, an equation, or an equation with noise.
        type: object
        minProperties: 2
        maxProperties: 1000
        additionalProperties: {$ref: "#/$defs/column"}
      hidden:
        description: Roots of the true model that the table does not show.
        type: array
        items: {type: string}
      constants:
        description: Named numbers for the equations.
        type: object
        additionalProperties: {type: number}
      correlations:
        description: Entries [root, root, correlation] of a Gaussian copula.
        type: array
        items:
          type: array
          minItems: 3
          maxItems: 3
          prefixItems:
            - {type: string}
            - {type: string}
            - {type: number, exclusiveMinimum: -1, exclusiveMaximum: 1}
      noise_sd:
        description: SD of the Gaussian noise added to each equation that has no noise of its own. By default 0.
        type: number
        minimum: 0
  column:
    type: [string, object]
    if: {required: [equation]}
    then:
      additionalProperties: false
      properties:
        equation: {description: Arithmetic on other columns and constants., type: string}
        noise: {description: Added to the equation., $ref: "#/$defs/distribution"}
    else: {$ref: "#/$defs/distribution"}
  distribution:
    type: object
    required: [distribution]
    additionalProperties: {type: number}
    properties:
      distribution: {description: The family. Its parameters stand beside it., type: string}
      sd: {type: number, minimum: 0}
      log_sd: {type: number, minimum: 0}
      scale: {type: number, minimum: 0}
      median: {type: number, exclusiveMinimum: 0}
      df: {type: number, exclusiveMinimum: 0}

  method:
    type: object
    additionalProperties: false
    properties:
      label:
        $ref: "#/$defs/label"
        description: Its name in figures. By default its id.
      colour:
        description: Its colour in every figure. By default the next unused one.
        title: a quoted colour such as "#0072b2"
        type: string
        pattern: "^#[0-9A-Fa-f]{6}$"
      discovery: {description: Finds the graph., $ref: "#/$defs/names"}
      discovery_options: {description: Keyword arguments of the discovery method., type: object}
      regressor: {description: Fits each column's equation., $ref: "#/$defs/names"}
      regressor_options: {description: Keyword arguments of the regressor., type: object}
      model: {description: "Fits a whole model, with noise.", $ref: "#/$defs/names"}
      model_options: {description: Keyword arguments of the model., type: object}
      synthesiser: {description: Makes a table with no causal model., $ref: "#/$defs/names"}
      synthesiser_options: {description: Keyword arguments of the synthesiser., type: object}
      conda:
        description: A conda file, or the folder of an environment, for the steps that are not causym's own.
        type: string
        minLength: 1
      experiments:
        description: Experiments to join, beside those that list this method.
        $ref: "#/$defs/ids"
      group:
        description: Its group in the clinical tables.
        enum: [proposed, other_sr, other_explainable_ml, other]
        default: other
      published_as: {description: The DASR paper's row to print beside it. By default its label., type: string}
      tasks: {description: Run on these clinical tasks only., $ref: "#/$defs/ids"}
      protocols: {description: Run under these clinical protocols only., $ref: "#/$defs/protocols"}
      fallback:
        description: How to direct a graph that has no Dor-Tarsi extension.
        enum: [fewest_changes, random_order]
        default: fewest_changes
      threads:
        description: Threads for each of its jobs.
        type: integer
        minimum: 1
        default: 1
      memory_mb:
        $ref: "#/properties/memory_mb"
      time_limit:
        $ref: "#/properties/time_limit"
        description: Replaces the config's time limit for this method.

  experiment:
    type: object
    additionalProperties: false
    required: [datasets, sizes, methods]
    properties:
      datasets: {description: Ids of data sets., $ref: "#/$defs/ids"}
      sizes: {description: Numbers of training rows., $ref: "#/$defs/sizes"}
      iterations:
        description: Independent draws or splits at each size.
        type: integer
        minimum: 1
        maximum: 10000
        default: 10
      causal_scores:
        description: Also score SID, effects, counterfactuals, real interventions and tree edit distance.
        type: boolean
        default: false
      methods: {description: Ids of methods., $ref: "#/$defs/ids"}
      figures:
        description: Figures by id. By default, one of each kind for each data set.
        type: object
        propertyNames: {$ref: "#/$defs/id"}
        additionalProperties: {$ref: "#/$defs/figure"}
  figure:
    type: object
    additionalProperties: false
    required: [kind]
    properties:
      kind:
        description: What it shows.
        enum: [graphs, equations, graph_scores, node_errors, distances, overview]
      title: {description: Its heading in the report. By default its id., $ref: "#/$defs/label"}
      dataset: {description: By default the experiment's first., type: string}
      sizes: {description: Show only these of the experiment's sizes., $ref: "#/$defs/sizes"}
      methods: {description: Show only these of the experiment's methods., $ref: "#/$defs/ids"}
      omit: {description: Leave these methods out., type: array, items: {type: string}}
      against:
        description: For distances, the tables to measure from. By default both.
        type: array
        minItems: 1
        uniqueItems: true
        items: {enum: [train, test]}
      with_graph: {description: "For equations, draw the true graph beside them.", type: boolean}

  protocols:
    type: array
    minItems: 1
    uniqueItems: true
    items: {enum: [paper, held_out]}
  task:
    type: object
    additionalProperties: false
    required: [target, columns]
    properties:
      label: {description: Its name in figures. By default its id., $ref: "#/$defs/label"}
      catalogue: {description: "A public table, by its name in the catalogue.", type: string}
      file: {description: Your own table., type: string}
      read_options: {description: Settles what is ambiguous in a file., type: object}
      cohort: {description: A simulated cohort., enum: [gfr, ett]}
      rows: {description: The size of a simulated cohort. By default 1000., type: integer, minimum: 10, maximum: 10000000}
      target: {description: The column to predict., type: string}
      unit: {description: The target's unit., type: string}
      columns:
        description: The features, as a list, or as a mapping from the equations' names to the table's columns.
        type: [array, object]
        items: {type: string}
        additionalProperties:
          type: [string, object]
          if: {required: [equation]}
          then:
            additionalProperties: false
            properties:
              equation: {description: Arithmetic on the table's columns., type: string}
          else:
            additionalProperties: false
            required: [column, equals]
            properties:
              column: {description: A column with two values., type: string}
              equals: {description: The value that becomes 1; the other becomes 0., type: [string, number, boolean]}
      bases: {description: The equations that DASR starts from., type: array, items: {type: string}, default: []}
      strata: {description: "DASR's splits, each a column or a comparison.", type: array, items: {type: string}, default: []}
      limits:
        description: Public [low, high] bounds of each column, for the encrypted search.
        type: object
        additionalProperties: {type: array, minItems: 2, maxItems: 2, items: {type: number}}
        default: {}
      stages: {description: Cut points for stage accuracy., type: array, uniqueItems: true, items: {type: number}, default: []}
      equations:
        description: Existing equations by label. Each is a formula, or a mapping from conditions to formulas.
        type: object
        additionalProperties: {type: [string, object], minProperties: 1, additionalProperties: {type: string}}
        default: {}
      held_out:
        description: How the held_out protocol splits the rows.
        type: object
        additionalProperties: false
        default: {}
        properties:
          folds: {description: Each test set is one of this many parts., type: integer, minimum: 2, maximum: 1000, default: 5}
          every_fold: {description: "Test on each part in turn, not just on the first.", type: boolean, default: true}
          repeats: {description: The number of shuffles., type: integer, minimum: 1, maximum: 100, default: 1}
  task_experiment:
    type: object
    additionalProperties: false
    required: [tasks, methods]
    properties:
      tasks: {description: Ids of clinical tasks., $ref: "#/$defs/ids"}
      protocols: {description: "paper fits and scores on all rows.", $ref: "#/$defs/protocols", default: [paper, held_out]}
      methods: {description: Ids of methods that are a regressor alone., $ref: "#/$defs/ids"}
      figures:
        description: Figures and tables by id. By default, the usual kinds for each task.
        type: object
        propertyNames: {$ref: "#/$defs/id"}
        additionalProperties:
          type: object
          additionalProperties: false
          required: [kind]
          properties:
            kind:
              description: What it shows.
              enum: [known_equations, found_equations, scores, trade_off, agreement, encryption_cost, encryption_precision]
            title: {description: Its heading in the report. By default its id., $ref: "#/$defs/label"}
            task: {description: By default the experiment's first., type: string}
            methods: {description: Show only these of the experiment's methods., $ref: "#/$defs/ids"}
            omit: {description: Leave these methods out., type: array, items: {type: string}}
