name: label_samples
description: Run every single-cell stage on several samples in one task
keywords: [immune cells, transcriptomics, label_samples]
tools:
  - leukoflow:
      description: Immune cell profiling of clinical cohorts
      licence: [Apache-2.0]
input:
  - meta:
      type: map
      description: "Describes the batch. `keys` has a sample's id for each matrix. `options` may hold its own command-line options"
  - matrices:
      type: file
      description: "The libraries of all its samples"
  - features:
      type: file
      description: "For each bare .mtx file its features, or []"
  - barcodes:
      type: file
      description: "For each bare .mtx file its barcodes, or []"
  - demux:
      type: file
      description: "The barcode tables of pooled libraries, or []"
  - model:
      type: directory
      description: "A model folder, or [] for the built-in model"
output:
  - summaries:
      type: file
      description: "Cell counts and pseudobulk expression of each sample"
      pattern: "*.summary.h5"
  - cells:
      type: file
      description: "Each sample's cell table"
      pattern: "*.tsv.gz"
  - failed:
      type: file
      description: "Why a sample was refused"
      pattern: "*.failed.txt"
  - published:
      type: file
      description: "With `meta.file_names`, those files as the results have them"
      pattern: "published/*/*"
  - versions:
      type: file
      description: "The version of leukoflow"
      pattern: "versions.yml"
