process DECONVOLVE {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/deconvolve:0.1.0"

    input:
    tuple val(meta), path(expression)
    path model, stageAs: 'model'

    output:
    tuple val(meta), path("*.abundance.arrow"), emit: abundance, optional: true
    tuple val(meta), path("*.abundance.types.arrow"), emit: types, optional: true
    tuple val(meta), path("${prefix}.failed.txt"), emit: failed, optional: true
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def model_arg = model ? "--model ${model}" : ''
    def name = expression instanceof Path ? (task.ext.prefix ?: meta.id) : '{name}'
    prefix = task.ext.prefix ?: meta.id
    """
    export TMPDIR=\$PWD
    deconvolve.py ${expression} --out '${name}.abundance.arrow' --method ${meta.method ?: 'leukoflow'} --layered ${meta.layered ?: false} ${model_arg} --threads ${task.cpus} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(deconvolve.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    touch stub.abundance.arrow stub.abundance.types.arrow
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(deconvolve.py --version)" > versions.yml
    """
}
