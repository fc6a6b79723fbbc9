process ANNOTATE {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/annotate:0.1.0"

    input:
    tuple val(meta), path(normalised), path(gated)
    path model, stageAs: 'model'

    output:
    tuple val(meta), path("${prefix}.annotated.arrow"), emit: cells
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def model_arg = model ? "--model ${model}" : ''
    prefix = task.ext.prefix ?: meta.id
    """
    annotate.py ${normalised} ${gated} --out ${prefix}.annotated.arrow --method ${meta.method ?: 'leukoflow'} ${model_arg} --threads ${task.cpus} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(annotate.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    touch ${prefix}.annotated.arrow
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(annotate.py --version)" > versions.yml
    """
}
