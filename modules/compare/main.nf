process COMPARE {
    tag "${meta.id}"
    label 'process_gather'

    conda "${moduleDir}/environment.yml"
    container "${task.ext.registry ?: 'localhost'}/leukoflow/compare:0.1.0"

    input:
    tuple val(meta), path(plan), path(results, stageAs: 'samples/*')
    path gmt, stageAs: 'gmt/*'

    output:
    tuple val(meta), path("${prefix}/statistics/*.tsv"), emit: tables, optional: true
    path 'versions.yml', emit: versions

    script:
    def args = task.ext.args ?: ''
    def gmt_arg = gmt ? "--gmt ${gmt}" : ''
    prefix = task.ext.prefix ?: meta.id
    """
    compare.py ${plan} samples --outdir ${prefix} ${gmt_arg} ${args}
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(compare.py --version)" > versions.yml
    """

    stub:
    prefix = task.ext.prefix ?: meta.id
    """
    mkdir -p ${prefix}/statistics
    touch ${prefix}/statistics/stub.tsv
    printf '"%s":\\n    leukoflow: %s\\n' "${task.process}" "\$(compare.py --version)" > versions.yml
    """
}
