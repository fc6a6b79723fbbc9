name: summarise
description: Reduce a labelled sample to cell counts and pseudobulk expression
keywords: [immune cells, transcriptomics, summarise]
tools:
  - leukoflow:
      description: Immune cell profiling of clinical cohorts
      licence: [Apache-2.0]
input:
  - meta:
      type: map
      description: "Describes the sample. `id` must be safe as a file name"
  - counts:
      type: file
      description: "From qc"
  - cells:
      type: file
      description: "From split_tcells"
output:
  - summary:
      type: file
      description: "Cell counts and pseudobulk expression"
      pattern: "*.summary.h5"
  - cells:
      type: file
      description: "The cell table as text"
      pattern: "*.tsv.gz"
  - published:
      type: file
      description: "With `meta.file_name`, both files as the results have them"
      pattern: "published/*/*"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
