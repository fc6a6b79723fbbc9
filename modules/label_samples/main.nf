process LABEL_SAMPLES {
    tag "${meta.id}"
    label 'process_batch'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/label_samples:0.1.0"

    input:
    tuple val(meta), path(matrices, stageAs: 'matrix*/*'), path(features, stageAs: 'features*/*'), path(barcodes, stageAs: 'barcodes*/*'), path(demux, stageAs: 'demux*/*')
    path model, stageAs: 'model'

    output:
    tuple val(meta), path("*.summary.h5"), emit: summaries, optional: true
    tuple val(meta), path("*.tsv.gz"), emit: cells, optional: true
    tuple val(meta), path("*.failed.txt"), emit: failed, optional: true
    tuple val(meta), path("published/*/*"), emit: published, optional: true
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def beside = [features: features, barcodes: barcodes, 'demux-table': demux].collectMany { option, files ->
        (files instanceof Path ? [files] : files).collect { path -> "--${option} ${path.toStringEscape()}" }
    }.join(' ')
    def keys = meta.keys.collect { key -> "--key ${key}" }.join(' ')
    def model_arg = model ? "--model ${model}" : ''
    def publish = meta.file_names.collect { name -> "--publish-as='${name}'" }.join(' ')
    prefix = task.ext.prefix ?: meta.id
    """
    export TMPDIR=\$PWD
    label_samples.py ${matrices} ${beside} ${keys} ${publish} --outdir . ${model_arg} --threads ${task.cpus} ${meta.options ?: ''} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(label_samples.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    touch stub.summary.h5 stub.tsv.gz
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(label_samples.py --version)" > versions.yml
    """
}
