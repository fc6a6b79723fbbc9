name: normalise
description: Cut a sample or a bulk table down to the model's genes, on the model's scale
keywords: [immune cells, transcriptomics, normalise]
tools:
  - leukoflow:
      description: Immune cell profiling of clinical cohorts
      licence: [Apache-2.0]
input:
  - meta:
      type: map
      description: "Describes the sample. `id` must be safe as a file name. `method` may name a published one"
  - counts:
      type: file
      description: "From qc"
  - model:
      type: directory
      description: "A model folder, or [] for the built-in model"
output:
  - normalised:
      type: file
      description: "Normalised expression of the model's genes"
      pattern: "*.normalised.h5"
  - failed:
      type: file
      description: "With --failure-note, why the input was refused"
      pattern: "*.failed.txt"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
