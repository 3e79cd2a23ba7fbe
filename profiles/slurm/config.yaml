# snakemake --profile profiles/slurm; see docs/clusters.md.
executor: slurm
jobs: 100
# Seconds for a job's files to show on a network file system.
latency-wait: 60
# A job that loses its node is submitted once more, and the others go on meanwhile.
retries: 1
keep-going: true
# Most jobs take seconds, and the plugin would wait 40 before it first looks.
slurm-init-seconds-before-status-checks: 10
# Set what your cluster asks for.
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
