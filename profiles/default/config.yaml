# The default scheduler solves an integer program between jobs, which takes longer than many of ours.
scheduler: greedy
rerun-incomplete: true
