# The R package miic as a discovery method, with the settings inferred for the MIIC-SR paper.
# Written for miic 2.0.3, and tested only against a stand-in for it.

loadNamespace("miic") # so that a missing package shows when the file is loaded

miic <- function(table, consistent = "orientation", latent = "no", propagation = TRUE, ...) {
  result <- miic::miic(table, consistent = consistent, latent = latent, propagation = propagation, ...)
  marks <- result[["adj_matrix"]]
  if (is.null(colnames(marks))) stop("this version of miic returns no named adj_matrix")
  # 2 is row -> column and -2 its reverse. 1 (undirected) and 6 (bidirected) stand on both sides.
  ends <- which(marks > 0, arr.ind = TRUE)
  cbind(from = colnames(marks)[ends[, 1]], to = colnames(marks)[ends[, 2]])
}
