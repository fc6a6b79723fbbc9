process SPLIT_TCELLS {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/split_tcells:0.1.0"

    input:
    tuple val(meta), path(normalised), path(annotated)
    path model, stageAs: 'model'

    output:
    tuple val(meta), path("${prefix}.cells.arrow"), emit: cells
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def model_arg = model ? "--model ${model}" : ''
    prefix = task.ext.prefix ?: meta.id
    """
    split_tcells.py ${normalised} ${annotated} --out ${prefix}.cells.arrow --method ${meta.method ?: 'leukoflow'} ${model_arg} --threads ${task.cpus} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(split_tcells.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    touch ${prefix}.cells.arrow
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(split_tcells.py --version)" > versions.yml
    """
}
