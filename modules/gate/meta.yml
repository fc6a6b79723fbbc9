name: gate
description: Separate immune from non-immune cells, and score doublets
keywords: [immune cells, transcriptomics, gate]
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
  - model:
      type: directory
      description: "A model folder, or [] for the built-in model"
output:
  - cells:
      type: file
      description: "Each cell's chance of being immune, and its doublet score"
      pattern: "*.gated.arrow"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
