include { QC               } from '../modules/qc/main'
include { NORMALISE        } from '../modules/normalise/main'
include { DECONVOLVE       } from '../modules/deconvolve/main'
include { PREDICT_RESPONSE } from '../modules/predict_response/main'
include { eachFile         } from './files'

workflow BULK {
    take:
    tables   // meta, table, and three empty lists
    tx2gene  // a file, or []
    model    // from modelFor
    response // likewise

    main:
    QC(tables, tx2gene)
    NORMALISE(QC.out.counts.map { meta, path -> [meta + model.meta + [options: ''], path] }, model.folder)

    // ImmuCellAI's scores depend on the other samples, so it gets all files in one task.
    together = NORMALISE.out.normalised.toSortedList { a, b -> a[0].id <=> b[0].id }.filter { all -> all }.map { all ->
        [model.meta + [id: 'all-bulk', code: all[0][0].code], all.collect { one -> one[1] }]
    }
    alone = QC.out.counts.map { meta, path -> [meta + response.meta + [options: ''], path] }
    DECONVOLVE(model.meta.method == 'immucellai' ? together : NORMALISE.out.normalised, model.folder)
    PREDICT_RESPONSE(model.meta.method == 'immucellai' ? together : alone, response.folder)
    results = DECONVOLVE.out.abundance
        .mix(PREDICT_RESPONSE.out.scores, QC.out.failed, NORMALISE.out.failed, DECONVOLVE.out.failed, PREDICT_RESPONSE.out.failed)
        .flatMap { meta, paths -> eachFile(meta, paths) }

    emit:
    results
}
