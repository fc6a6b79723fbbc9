process SUMMARISE {
    tag "${meta.id}"
    label 'process_single'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/summarise:0.1.0"

    input:
    tuple val(meta), path(counts), path(cells)

    output:
    tuple val(meta), path("${prefix}.summary.h5"), emit: summary
    tuple val(meta), path("${prefix}.tsv.gz"), emit: cells
    tuple val(meta), path("published/*/*"), emit: published, optional: true
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def publish = meta.file_name ? "--publish-as='${meta.file_name}'" : ''
    prefix = task.ext.prefix ?: meta.id
    """
    summarise.py ${counts} ${cells} --out ${prefix}.summary.h5 --cells-out ${prefix}.tsv.gz ${publish} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(summarise.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    touch ${prefix}.summary.h5 ${prefix}.tsv.gz
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(summarise.py --version)" > versions.yml
    """
}
