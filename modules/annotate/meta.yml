name: annotate
description: Name each cell's lineage, and its subset outside T cells
keywords: [immune cells, transcriptomics, annotate]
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
  - gated:
      type: file
      description: "From gate"
  - model:
      type: directory
      description: "A model folder, or [] for the built-in model"
output:
  - cells:
      type: file
      description: "Each cell's lineage and subset"
      pattern: "*.annotated.arrow"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
