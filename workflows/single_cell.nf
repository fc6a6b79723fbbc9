include { QC           } from '../modules/qc/main'
include { NORMALISE    } from '../modules/normalise/main'
include { GATE         } from '../modules/gate/main'
include { ANNOTATE     } from '../modules/annotate/main'
include { SPLIT_TCELLS } from '../modules/split_tcells/main'
include { SUMMARISE    } from '../modules/summarise/main'
include { LABEL_SAMPLES } from '../modules/label_samples/main'
include { batchOf      } from './samples'

workflow SINGLE_CELL {
    take:
    samples      // meta, matrices, features, barcodes, demux tables
    model        // a folder, or []
    model_digest
    per_task     // above 1, each task takes that many samples through every stage

    main:
    LABEL_SAMPLES(samples.filter { _sample -> per_task > 1 }.collate(per_task).map { batch -> batchOf(batch, model_digest) }, model)
    batched = LABEL_SAMPLES.out.summaries.mix(LABEL_SAMPLES.out.failed).flatMap { meta, paths -> (paths instanceof Path ? [paths] : paths).collect { path -> [meta, path] } }

    QC(samples.filter { _sample -> per_task == 1 }, [])
    counts = QC.out.counts.map { meta, path -> [meta + [model: model_digest], path] }
    NORMALISE(counts, model)
    GATE(NORMALISE.out.normalised, model)
    ANNOTATE(NORMALISE.out.normalised.join(GATE.out.cells), model)
    SPLIT_TCELLS(NORMALISE.out.normalised.join(ANNOTATE.out.cells), model)
    SUMMARISE(counts.join(SPLIT_TCELLS.out.cells))

    emit:
    results = SUMMARISE.out.summary.mix(QC.out.failed, NORMALISE.out.failed, batched)
}
