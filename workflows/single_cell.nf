include { QC            } from '../modules/qc/main'
include { NORMALISE     } from '../modules/normalise/main'
include { GATE          } from '../modules/gate/main'
include { ANNOTATE      } from '../modules/annotate/main'
include { SPLIT_TCELLS  } from '../modules/split_tcells/main'
include { SUMMARISE     } from '../modules/summarise/main'
include { LABEL_SAMPLES } from '../modules/label_samples/main'
include { eachFile      } from './files'
include { optionsOf     } from './params'

workflow SINGLE_CELL {
    take:
    samples      // meta, matrices, features, barcodes, demux tables
    model        // from modelFor
    per_task     // above 1, each task takes that many samples through every stage

    main:
    LABEL_SAMPLES(samples.filter { _sample -> per_task > 1 }.collate(per_task).map { batch -> batchOf(batch, model.meta) }, model.folder)
    batched = LABEL_SAMPLES.out.summaries.mix(LABEL_SAMPLES.out.failed).flatMap { meta, paths -> eachFile(meta, paths) }

    QC(samples.filter { _sample -> per_task == 1 }, [])
    counts = QC.out.counts.map { meta, path -> [meta + model.meta + [options: ''], path] }
    NORMALISE(counts, model.folder)
    GATE(NORMALISE.out.normalised, model.folder)
    ANNOTATE(NORMALISE.out.normalised.join(GATE.out.cells), model.folder)
    SPLIT_TCELLS(NORMALISE.out.normalised.join(ANNOTATE.out.cells), model.folder)
    SUMMARISE(counts.join(SPLIT_TCELLS.out.cells))
    results = SUMMARISE.out.summary.mix(QC.out.failed, NORMALISE.out.failed, batched)

    emit:
    results
}

// Several samples as the input of one task.
def batchOf(samples, model) {
    def metas = samples.collect { sample -> sample[0] }
    def meta = [
        id: "from_${metas[0].id}".toString(),
        keys: samples.collectMany { sample -> [sample[0].id] * sample[1].size() },
        file_names: samples.collectMany { sample -> [sample[0].file_name] * sample[1].size() },
        code: metas[0].code,
        model: model.model,
        options: optionsOf(params, ['reading', 'single_cell']) + metas.collect { own -> own.demux }.join(''),
    ]
    return [meta] + (1..4).collect { part -> samples.collectMany { sample -> sample[part] } }
}
