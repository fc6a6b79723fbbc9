#!/usr/bin/env nextflow

include { PLAN                                                         } from './modules/plan/main'
include { SINGLE_CELL                                                  } from './workflows/single_cell'
include { BULK                                                         } from './workflows/bulk'
include { COHORT                                                       } from './workflows/cohort'
include { checkParams ; countOf ; helpText ; isOn ; optionsOf ; quoted } from './workflows/params'
include { codeDigest ; modelFor                                        } from './workflows/models'
include { checkOutdir                                                  } from './workflows/results'
include { folderOf ; optionalFile                                      } from './workflows/files'
include { samplesOf                                                    } from './workflows/samples'

workflow {
    if (isOn(params.help)) {
        log.info(helpText())
    }
    else {
        checkParams(params)
        checkOutdir(params.outdir)
        samplesheet = optionalFile(params.input)

        // -resume cannot see the package or the models behind bin/, so their digests travel in each task's meta.
        code = codeDigest()
        planned = "--base ${quoted(folderOf(samplesheet))} ${optionsOf(params, ['reading', 'single_cell', 'bulk', 'question'])}"
        PLAN(channel.of([[id: 'cohort', code: code, options: planned.toString()], samplesheet, optionalFile(params.metadata), optionalFile(params.analysis)]))
        samples = PLAN.out.plan.flatMap { _meta, plan -> samplesOf(plan, code) }

        SINGLE_CELL(samples.filter { sample -> sample[0].assay == 'single_cell' }, modelFor('single_cell'), countOf('samples_per_task'))
        BULK(samples.filter { sample -> sample[0].assay == 'bulk' }, optionalFile(params.tx2gene), modelFor('bulk'), modelFor('response'))
        COHORT(PLAN.out.plan, PLAN.out.failed, SINGLE_CELL.out.results.mix(BULK.out.results), optionalFile(params.gmt))
    }
}
