process PLAN {
    tag "${meta.id}"
    label 'process_single'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/plan:0.1.0"

    input:
    tuple val(meta), path(samplesheet, stageAs: 'input/*'), path(metadata, stageAs: 'metadata/*'), path(analysis, stageAs: 'analysis/*')

    output:
    tuple val(meta), path("${prefix}.plan.json"), emit: plan, optional: true
    tuple val(meta), path("${prefix}.failed.txt"), emit: failed, optional: true
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def metadata_arg = metadata ? "--metadata ${metadata}" : ''
    def analysis_arg = analysis ? "--analysis ${analysis}" : ''
    prefix = task.ext.prefix ?: meta.id
    """
    plan.py ${samplesheet} ${metadata_arg} ${analysis_arg} --out ${prefix}.plan.json ${meta.options ?: ''} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(plan.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    touch ${prefix}.plan.json
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(plan.py --version)" > versions.yml
    """
}
