name: qc
description: Read one sample's matrices or one bulk table, map the genes to current symbols and check the values
keywords: [immune cells, transcriptomics, qc]
tools:
  - leukoflow:
      description: Immune cell profiling of clinical cohorts
      licence: [Apache-2.0]
input:
  - meta:
      type: map
      description: "Describes the sample. `id` must be safe as a file name. `options` may hold its own command-line options"
  - matrices:
      type: file
      description: "The libraries of the sample, each a file or a Matrix Market folder. With --assay bulk, one table"
  - features:
      type: file
      description: "For each bare .mtx file its features, or []"
  - barcodes:
      type: file
      description: "For each bare .mtx file its barcodes, or []"
  - demux:
      type: file
      description: "The barcode tables of pooled libraries, or []"
  - tx2gene:
      type: file
      description: "For bulk files of transcripts a table of transcript and gene, or []"
output:
  - counts:
      type: file
      description: "Counts and per-cell quality"
      pattern: "*.counts.h5"
  - failed:
      type: file
      description: "With --failure-note, why the input was refused"
      pattern: "*.failed.txt"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
