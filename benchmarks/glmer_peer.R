# Prints the seconds and log likelihood of one glmer fit. Arguments: a table of trials, a formula.
suppressMessages(library(lme4))
arguments <- commandArgs(trailingOnly = TRUE)
trials <- read.csv(arguments[1])
# glmer's finite-difference Hessian is left out, since visavis computes none.
control <- glmerControl(calc.derivs = FALSE)
took <- system.time(fit <- glmer(as.formula(arguments[2]), trials, binomial, control = control))
cat(took[["user.self"]] + took[["sys.self"]], format(as.numeric(logLik(fit)), digits = 12), "\n")
