name: split_tcells
description: Split T cells with XGBoost, and give each cell its confidence and status
keywords: [immune cells, transcriptomics, split_tcells]
tools:
  - leukoflow:
      description: Immune cell profiling of clinical cohorts
      licence: [Apache-2.0]
input:
  - meta:
      type: map
      description: "Describes the sample. `id` must be safe as a file name. `method` may name a published one"
  - normalised:
      type: file
      description: "From normalise"
  - annotated:
      type: file
      description: "From annotate"
  - model:
      type: directory
      description: "A model folder, or [] for the built-in model"
output:
  - cells:
      type: file
      description: "The finished cell table"
      pattern: "*.cells.arrow"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
