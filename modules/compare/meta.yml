name: compare
description: Answer the cohort's questions on composition, genes, pathways, survival and response
keywords: [immune cells, transcriptomics, compare]
tools:
  - leukoflow:
      description: Immune cell profiling of clinical cohorts
      licence: [Apache-2.0]
input:
  - meta:
      type: map
      description: "Describes the cohort"
  - plan:
      type: file
      description: "From plan"
  - results:
      type: file
      description: "Each sample's results, or the note of its failure"
  - gmt:
      type: file
      description: "Pathways, or [] for the built-in ones"
output:
  - tables:
      type: file
      description: "The results of the tests"
      pattern: "*/statistics/*.tsv"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
