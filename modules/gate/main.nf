process GATE {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/gate:0.1.0"

    input:
    tuple val(meta), path(normalised)
    path model, stageAs: 'model'

    output:
    tuple val(meta), path("${prefix}.gated.arrow"), emit: cells
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def model_arg = model ? "--model ${model}" : ''
    prefix = task.ext.prefix ?: meta.id
    """
    gate.py ${normalised} --out ${prefix}.gated.arrow --method ${meta.method ?: 'leukoflow'} ${model_arg} --threads ${task.cpus} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(gate.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    touch ${prefix}.gated.arrow
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(gate.py --version)" > versions.yml
    """
}
