# R's own results for tests/test_against_r.py. Reads one table, and writes a row for each test and type.
suppressMessages({ library(survival); library(limma) })
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.delim(arguments[1], na.strings = "")
types <- strsplit(arguments[3], ",")[[1]]
group <- arguments[4]
reference <- arguments[5]
paired <- group == "tissue"
data$group <- relevel(factor(data[[group]]), reference)
data$stage <- match(sub("[A-D]$", "", data$stage), c("I", "II", "III", "IV"))
tumours <- data[data$tissue == "tumour", ]
grouped <- data[!is.na(data$group), ]
if (paired) grouped <- grouped[grouped$patient %in% grouped$patient[duplicated(grouped$patient)], ]
grouped <- grouped[order(grouped$patient), ]
out <- list()
keep <- function(test, type, effect, p) out[[length(out) + 1]] <<- data.frame(test, type, effect, p)

for (type in types) {
  sides <- split(grouped[[type]], grouped$group)
  keep("wilcoxon", type, NA, suppressWarnings(wilcox.test(sides[[2]], sides[[1]], paired = paired))$p.value)

  alive <- na.omit(data.frame(x = tumours[[type]], tumours[c("os_days", "os_event", "age", "sex", "stage")]))
  fit <- summary(coxph(Surv(os_days, os_event) ~ scale(x) + age + sex + stage, alive, control = coxph.control(eps = 1e-11)))
  keep("cox", type, fit$coefficients[1, "exp(coef)"], fit$coefficients[1, "Pr(>|z|)"])
  keep("log-rank", type, NA, pchisq(survdiff(Surv(os_days, os_event) ~ I(x > median(x)), alive)$chisq, 1, lower.tail = FALSE))

  staged <- na.omit(data.frame(x = tumours[[type]], tumours[c("stage", "age", "sex")]))
  staged$sex <- as.numeric(factor(staged$sex))
  for (method in c("spearman", "pearson")) {
    r <- -cov2cor(solve(cor(staged, method = method)))[1, 2]
    freedom <- nrow(staged) - 4
    keep(method, type, r, 2 * pt(-abs(r) * sqrt(freedom / (1 - r^2)), freedom))
  }
}

odds <- t(log((grouped[types] + 0.001) / (1 - grouped[types] + 0.001)))
design <- model.matrix(if (paired) ~ group + patient else ~ group, grouped)
moderated <- eBayes(lmFit(odds, design))
keep("moderated", types, moderated$coefficients[, 2], moderated$p.value[, 2])
write.table(do.call(rbind, out), arguments[2], sep = "\t", row.names = FALSE, quote = FALSE)
