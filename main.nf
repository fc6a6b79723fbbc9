#!/usr/bin/env nextflow

include { PLAN                } from './modules/plan/main'
include { SINGLE_CELL         } from './workflows/single_cell'
include { COHORT              } from './workflows/cohort'
include { checkParams; helpText; isOn; optionsOf; quoted; digestOf; codeDigest } from './workflows/params'
include { samplesOf; folderOf } from './workflows/samples'

workflow {
    if (isOn(params.help)) {
        log.info(helpText())
    }
    else {
        checkParams(params)
        samplesheet = file(params.input.toString(), glob: false, checkIfExists: true)
        model = params.model ? file(params.model.toString(), glob: false, checkIfExists: true) : []

        // -resume cannot see the package or the models behind bin/, so their digests travel in each task's meta.
        code = codeDigest()
        cohort = [id: 'cohort', code: code, options: "--base ${quoted(folderOf(samplesheet))} ${optionsOf(params, ['cell_options'])}".toString()]

        PLAN(channel.of([cohort, samplesheet]))
        PLAN.out.failed.subscribe { _meta, note -> error(note.text.trim()) }
        samples = PLAN.out.plan.flatMap { _meta, plan -> samplesOf(plan, code, optionsOf(params, ['cell_options'])) }

        SINGLE_CELL(samples, model, digestOf(model ?: file("${projectDir}/src/leukoflow/data/models/single_cell")))
        COHORT(PLAN.out.plan, SINGLE_CELL.out.results)
    }
}
