process PREDICT_RESPONSE {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/predict_response:0.1.0"

    input:
    tuple val(meta), path(table)
    path model, stageAs: 'model'

    output:
    tuple val(meta), path("*.response.arrow"), emit: scores, optional: true
    tuple val(meta), path("${prefix}.unscored.txt"), emit: failed, optional: true
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def model_arg = model ? "--model ${model}" : ''
    def name = table instanceof Path ? (task.ext.prefix ?: meta.id) : '{name}'
    prefix = task.ext.prefix ?: meta.id
    """
    export TMPDIR=\$PWD
    predict_response.py ${table} --out '${name}.response.arrow' --method ${meta.method ?: 'leukoflow'} ${model_arg} --threads ${task.cpus} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(predict_response.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    touch stub.response.arrow
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(predict_response.py --version)" > versions.yml
    """
}
