process QC {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/qc:0.1.0"

    input:
    tuple val(meta), path(matrices, stageAs: 'matrix*/*'), path(features, stageAs: 'features*/*'), path(barcodes, stageAs: 'barcodes*/*'), path(demux, stageAs: 'demux*/*')
    path tx2gene, stageAs: 'tx2gene/*'

    output:
    tuple val(meta), path("${prefix}.counts.h5"), emit: counts, optional: true
    tuple val(meta), path("${prefix}.failed.txt"), emit: failed, optional: true
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def beside = [features: features, barcodes: barcodes, 'demux-table': demux, tx2gene: tx2gene].collectMany { option, files ->
        (files instanceof Path ? [files] : files).collect { path -> "--${option} ${path.toStringEscape()}" }
    }.join(' ')
    prefix = task.ext.prefix ?: meta.id
    """
    export TMPDIR=\$PWD
    qc.py ${matrices} ${beside} --out ${prefix}.counts.h5 --threads ${task.cpus} ${meta.options ?: ''} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(qc.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    touch ${prefix}.counts.h5
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(qc.py --version)" > versions.yml
    """
}
