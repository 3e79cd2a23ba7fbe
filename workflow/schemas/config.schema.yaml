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
    additionalProperties: {$ref: "#/$defs/experiment"}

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
      synthesiser: {description: Makes a table with no causal model., $ref: "#/$defs/names"}
      synthesiser_options: {description: Keyword arguments of the synthesiser., type: object}
      conda:
        description: A conda file, or the folder of an environment, for the steps that are not causym's own.
        type: string
        minLength: 1
      experiments:
        description: Experiments to join, beside those that list this method.
        $ref: "#/$defs/ids"
      fallback:
        description: How to direct a graph that has no Dor-Tarsi extension.
        enum: [fewest_changes, random_order]
        default: fewest_changes
      threads:
        description: Threads for each of its jobs.
        type: integer
        minimum: 1
        default: 1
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
        enum: [graphs, equations, graph_scores, node_errors, distances, speed]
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
