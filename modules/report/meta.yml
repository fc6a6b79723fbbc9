name: report
description: Gather the samples into the cohort's tables and an HTML report
keywords: [immune cells, transcriptomics, report]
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
  - statistics:
      type: file
      description: "From compare, or []"
output:
  - report:
      type: file
      description: "The report"
      pattern: "*/report.html"
  - tables:
      type: file
      description: "The cohort's tables"
      pattern: "*/*.tsv"
  - run:
      type: file
      description: "Versions, options, checksums, findings and failures"
      pattern: "*/pipeline_info/run.json"
  - multiqc:
      type: file
      description: "Custom content for MultiQC"
      pattern: "*/multiqc/*_mqc.json"
  - manifest:
      type: file
      description: "The files of a whole result"
      pattern: "*/pipeline_info/files.json"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
