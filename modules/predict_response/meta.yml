name: predict_response
description: Score bulk tumours for response to checkpoint blockade
keywords: [immune cells, transcriptomics, predict_response]
tools:
  - leukoflow:
      description: Immune cell profiling of clinical cohorts
      licence: [Apache-2.0]
input:
  - meta:
      type: map
      description: "Describes the sample. `id` must be safe as a file name. `method` may name a published one"
  - table:
      type: file
      description: "From qc, or a bulk table as the user has it. Several give a result each"
  - model:
      type: directory
      description: "A model folder, or [] for the built-in model"
output:
  - scores:
      type: file
      description: "Each sample's score"
      pattern: "*.response.arrow"
  - failed:
      type: file
      description: "With --failure-note, why there is no score"
      pattern: "*.unscored.txt"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
