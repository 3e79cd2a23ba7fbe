# The R package synthpop as a synthesiser, by default its sequential CART.
# Written for synthpop 1.9-2, and tested only against a stand-in for it.

loadNamespace("synthpop") # so that a missing package shows when the file is loaded

synthpop <- function(table, rows, print.flag = FALSE, ...) {
  # syn() pastes names into formulas. The caller maps these back.
  names(table) <- make.names(names(table), unique = TRUE)
  synthpop::syn(table, k = rows, print.flag = print.flag, ...)[["syn"]]
}
