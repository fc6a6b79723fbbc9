include { QC           } from '../modules/qc/main'
include { NORMALISE    } from '../modules/normalise/main'
include { GATE         } from '../modules/gate/main'
include { ANNOTATE     } from '../modules/annotate/main'
include { SPLIT_TCELLS } from '../modules/split_tcells/main'
include { SUMMARISE    } from '../modules/summarise/main'

workflow SINGLE_CELL {
    take:
    samples      // meta, matrices, features, barcodes, demux tables
    model        // a folder, or []
    model_digest

    main:
    QC(samples, [])
    counts = QC.out.counts.map { meta, path -> [meta + [model: model_digest], path] }
    NORMALISE(counts, model)
    GATE(NORMALISE.out.normalised, model)
    ANNOTATE(NORMALISE.out.normalised.join(GATE.out.cells), model)
    SPLIT_TCELLS(NORMALISE.out.normalised.join(ANNOTATE.out.cells), model)
    SUMMARISE(counts.join(SPLIT_TCELLS.out.cells))

    emit:
    results = SUMMARISE.out.summary.mix(QC.out.failed, NORMALISE.out.failed)
    cells   = SUMMARISE.out.cells
}
