include { QC         } from '../modules/qc/main'
include { NORMALISE  } from '../modules/normalise/main'
include { DECONVOLVE } from '../modules/deconvolve/main'
include { PREDICT_RESPONSE } from '../modules/predict_response/main'

workflow BULK {
    take:
    tables       // meta, table, and three empty lists
    tx2gene      // a file, or []
    model        // a folder, or []
    model_digest
    response_model
    response_digest

    main:
    QC(tables, tx2gene)
    NORMALISE(QC.out.counts.map { meta, path -> [meta + [model: model_digest], path] }, model)
    DECONVOLVE(NORMALISE.out.normalised, model)
    PREDICT_RESPONSE(QC.out.counts.map { meta, path -> [meta + [model: response_digest], path] }, response_model)

    emit:
    results = DECONVOLVE.out.abundance.mix(QC.out.failed, NORMALISE.out.failed, DECONVOLVE.out.failed, PREDICT_RESPONSE.out.scores, PREDICT_RESPONSE.out.failed)
}
