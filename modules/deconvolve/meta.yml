name: deconvolve
description: Estimate the cell shares of bulk samples, with intervals
keywords: [immune cells, transcriptomics, deconvolve]
tools:
  - leukoflow:
      description: Immune cell profiling of clinical cohorts
      licence: [Apache-2.0]
input:
  - meta:
      type: map
      description: "Describes the sample. `id` must be safe as a file name. `method` may name a published one"
  - expression:
      type: file
      description: "From normalise, or a bulk table as the user has it. Several give a result each"
  - model:
      type: directory
      description: "A model folder, or [] for the built-in model"
output:
  - abundance:
      type: file
      description: "Shares, intervals and fit"
      pattern: "*.abundance.arrow"
  - types:
      type: file
      description: "Marker coverage and grade of each type"
      pattern: "*.abundance.types.arrow"
  - failed:
      type: file
      description: "With --failure-note, why the input was refused"
      pattern: "*.failed.txt"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
