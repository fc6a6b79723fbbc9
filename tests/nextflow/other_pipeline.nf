// Somebody else's pipeline, with copies of two of our modules and nothing more of ours.

include { DECONVOLVE       } from './modules/deconvolve/main'
include { PREDICT_RESPONSE } from './modules/predict_response/main'

workflow {
    table = channel.of([[id: 'mine'], file(params.table)])
    DECONVOLVE(table, [])
    PREDICT_RESPONSE(table, [])
}
