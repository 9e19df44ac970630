# Writes the files beside it, from made-up trials.
trials <- data.frame(
  participant = rep(c("a", "b"), each = 8),
  cycle = rep(rep(1:4, each = 2), 2),
  repeated = rep(0:1, 8),
  correct = (1:16) %% 9,
  items = 8
)
scaled <- trials
scaled$z <- scale(trials$correct)
scaled$both <- cbind(trials$correct, trials$cycle)
saveRDS(scaled, "scaled.rds")

helper <- function(x) x + 1
counts <- table(trials$cycle, trials$repeated)
save(helper, counts, trials, file = "workspace.rda")
