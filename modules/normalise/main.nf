process NORMALISE {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/normalise:0.1.0"

    input:
    tuple val(meta), path(counts)
    path model, stageAs: 'model'

    output:
    tuple val(meta), path("${prefix}.normalised.h5"), emit: normalised, optional: true
    tuple val(meta), path("${prefix}.failed.txt"), emit: failed, optional: true
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def model_arg = model ? "--model ${model}" : ''
    prefix = task.ext.prefix ?: meta.id
    """
    normalise.py ${counts} --out ${prefix}.normalised.h5 --method ${meta.method ?: 'leukoflow'} ${model_arg} --threads ${task.cpus} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(normalise.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    touch ${prefix}.normalised.h5
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(normalise.py --version)" > versions.yml
    """
}
