name: plan
description: Check a samplesheet and its options, without opening the files that it names
keywords: [immune cells, transcriptomics, plan]
tools:
  - leukoflow:
      description: Immune cell profiling of clinical cohorts
      licence: [Apache-2.0]
input:
  - meta:
      type: map
      description: "Describes the cohort. `options` may hold its own command-line options"
  - samplesheet:
      type: file
      description: "The samplesheet"
  - metadata:
      type: file
      description: "A table that describes the samples, or []"
  - analysis:
      type: file
      description: "A TOML file of questions, or []"
output:
  - plan:
      type: file
      description: "The checked samples and options"
      pattern: "*.plan.json"
  - failed:
      type: file
      description: "With --failure-note, why the input was refused"
      pattern: "*.failed.txt"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
